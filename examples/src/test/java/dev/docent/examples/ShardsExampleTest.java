package dev.docent.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.util.List;

class ShardsExampleTest {
  @EnsembleTest
  void eachPartitionCarriesOnFromItsCheckpoint(Ensemble ensemble) throws Exception {
    List<String> story = Stories.toldBy(new ShardsExample(), ensemble);

    assertThat(story.subList(0, 4)).allMatch(line -> line.endsWith("starts at offset 0"));
    assertThat(story.subList(4, 8)).allMatch(line -> line.endsWith("starts at offset 10"));
    assertThat(story).last().isEqualTo("customer-42 is at 10.0.0.2:8080");
  }
}
