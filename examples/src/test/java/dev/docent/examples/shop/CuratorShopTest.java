package dev.docent.examples.shop;

class CuratorShopTest extends ShopContract {
  @Override
  Shop open(int number, String connectString, String id, String zone) throws Exception {
    return new CuratorShop(connectString, id, zone);
  }
}
