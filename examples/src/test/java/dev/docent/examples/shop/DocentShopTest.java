package dev.docent.examples.shop;

class DocentShopTest extends ShopContract {
  @Override
  Shop open(int number, String connectString, String id, String zone) throws Exception {
    return new DocentShop(connectString, id, zone);
  }
}
