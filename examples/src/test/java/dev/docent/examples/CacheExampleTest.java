package dev.docent.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;

class CacheExampleTest {
  @EnsembleTest
  void tellsItsStory(Ensemble ensemble) throws Exception {
    assertThat(Stories.toldBy(new CacheExample(), ensemble))
        .containsExactly(
            "[/routes, /routes/eu, /routes/eu/orders]", "Orders go to blue", "Orders go to green");
  }
}
