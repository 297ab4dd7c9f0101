package dev.docent.shop;

import org.springframework.boot.context.properties.ConfigurationProperties;

/** From the nodes under {@code /config/shop/prices}, and bound again when they change. */
@ConfigurationProperties("prices")
public class Prices {
  private volatile int tea = 3;

  public int getTea() {
    return tea;
  }

  public void setTea(int tea) {
    this.tea = tea;
  }
}
