package dev.docent.shop;

import static org.awaitility.Awaitility.await;

import dev.docent.cluster.Link;
import dev.docent.harness.Ensemble;
import dev.docent.spring.DocentLeaderInitiator;
import dev.docent.spring.test.WithEnsemble;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
@WithEnsemble
class ShopTest {
  @Autowired Ensemble ensemble;
  @Autowired Link link;
  @Autowired DocentLeaderInitiator purchasing;

  @Test
  void theShopLeadsAgainAfterItsSessionExpires() {
    long term = await().until(purchasing::leadership, Optional::isPresent).orElseThrow().token();

    ensemble.expireSession(link);

    await().until(() -> purchasing.leadership().filter(next -> next.token() > term).isPresent());
  }
}
