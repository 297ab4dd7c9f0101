package dev.docent.examples.shop;

class MixedShopTest extends ShopContract {
  @Override
  Shop open(int number, String connectString, String id, String zone) throws Exception {
    return number % 2 == 0
        ? new CuratorShop(connectString, id, zone)
        : new DocentShop(connectString, id, zone);
  }
}
