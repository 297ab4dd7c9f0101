package dev.docent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.cli.common.Exit;
import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.config.Config;
import dev.docent.config.LiveValue;
import dev.docent.core.Codec;
import dev.docent.harness.EnsembleTest;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

class ConfigCommandTest extends CommandFixture {
  @EnsembleTest
  void valuesArePublishedWatchedAndRolledBack() throws Exception {
    docent("config get", "/app/limit").failsWith(Exit.NO);
    docent("config history", "/app/limit").failsWith(Exit.NO);
    assertThat(docent("config put", "/app/limit", "-1").succeeds().output()).contains("version 0");
    Run watch = docent("config watch", "/app/limit", "--count=3").awaitOutput("-1");

    docent(bytes("zwölf\r\n"), "config put", "/app/limit").succeeds();
    assertThat(docent("config get", "/app/limit").succeeds().output()).isEqualTo("zwölf\r\n");
    watch.awaitOutput("zwölf");
    assertThat(docent("config rollback", "/app/limit", "--json").succeeds().object().toString())
        .isEqualTo("{\"path\":\"/app/limit\",\"version\":2,\"restored\":0,\"data\":\"-1\"}");

    assertThat(watch.succeeds().lines()).containsExactly("-1", "zwölf", "-1");
    docent("config rollback", "/app/limit", "1").succeeds();
    assertThat(docent("config history", "/app/limit", "--json").succeeds().objects())
        .extracting(revision -> revision.get("version") + ":" + revision.get("data").asText())
        .containsExactly("3:zwölf\r\n", "2:-1", "1:zwölf\r\n", "0:-1");
  }

  @EnsembleTest
  void anAccidentLeavesTheValueAsItWas() throws Exception {
    Config<String> config = new Config<>(client, "/limit", Codec.text());
    config.publish("10");

    assertThat(docent("config put", "/limit").failsWith(Exit.USAGE)).contains("--allow-empty");
    docent("config put", "/limit", "20", "--if-version=5").failsWith(Exit.CONFLICT);
    docent(new byte[2 << 20], "config put", "/limit").failsWith(Exit.REFUSED);
    docent("config rollback", "/limit").failsWith(Exit.REFUSED);

    assertThat(config.history()).singleElement().returns("10", revision -> revision.value());
    assertThat(docent("config put", "/limit", "10", "--if-version=0").succeeds().output())
        .contains("version " + config.read().orElseThrow().version());
  }

  @EnsembleTest
  void jsonIsReplacedAndRestoredOnlyByJsonUnlessForced() throws Exception {
    docent(bytes("\uFEFF{\"rps\": 1}\r\n"), "config put", "/c", "--name=ann").succeeds();
    for (String bad : List.of("{\"rps\": oops", "{} {}", "{\"a\":1,\"a\":2}", "{\"rps\": 2,}")) {
      assertThat(docent("config put", "/c", bad).failsWith(Exit.REFUSED))
          .contains("line 1", "--force");
    }
    docent("config put", "/c", "oops", "--if-version=0").failsWith(Exit.REFUSED);
    docent("config put", "/c", "{\"rps\": oops", "--force").succeeds();
    docent("config put", "/c", "{\"rps\": 2}", "--rollback").failsWith(Exit.REFUSED);
    docent("config put", "/c", "{\"rps\": 2 /* for now */}").succeeds();

    docent("config rollback", "/c", "1").failsWith(Exit.REFUSED);
    assertThat(docent("config rollback", "/c").succeeds().output())
        .contains("at version 3", "restored from version 0", "{\"rps\": 1}");
    docent("config rollback", "/c", "1", "--force").succeeds();
    docent("config put", "/c", "{\"rps\": oops again").succeeds();
    assertThat(docent("config rollback", "/c").succeeds().output()).contains("from version 3");
    List<String> history = docent("config history", "/c").succeeds().lines();
    assertThat(history.get(0)).contains("by " + System.getProperty("user.name"));
    assertThat(history.get(6)).contains("by ann");
  }

  @EnsembleTest
  void aPutWaitsForTheFleetAndUndoesItselfIfRefused() throws Exception {
    Config<String> config = new Config<>(client, "/c", Codec.text());
    config.publish("1");
    assertThat(docent("config status", "/c").failsWith(Exit.NO)).contains("No subscriber");
    config
        .withValidator(text -> text.matches("\\d"), "it must be a digit")
        .reportingAs("api")
        .watch();
    Run.eventually().until(() -> config.rollout().orElseThrow().reports().size() == 1);

    assertThat(docent("config put", "/c", "2", "--wait").succeeds().lines())
        .containsExactly(
            "/c is at version 1.", "Version 1 of /c: 1 applied, 0 refused, 0 lagging.");
    docent("config status", "/c").succeeds();
    docent("config put", "--wait", "/c", "2").succeeds();
    docent("config put", "/c", "2", "--wait", "60").succeeds();
    docent(bytes("2"), "config put", "/c", "--wait", "1m").succeeds();
    docent(bytes("2"), "config put", "/c", "--wait=60").succeeds();
    docent(bytes("3"), "config put", "/c", "--wait", "5").failsWith(Exit.USAGE);
    docent("config put", "/c", "2", "--wait=0", "--expect=2").failsWith(Exit.TIMED_OUT);

    Run undone = docent("config put", "/c", "many", "--rollback");
    assertThat(undone.failsWith(Exit.REFUSED)).contains("It was rolled back");
    assertThat(undone.output()).contains("api refused it", "a digit", "restored from version 1: 2");
    assertThat(config.read().orElseThrow().value()).isEqualTo("2");

    docent("config put", "/c", "lots", "--wait").failsWith(Exit.REFUSED);
    Run status = docent("config status", "/c", "--json");
    status.failsWith(Exit.NO);
    assertThat(status.object().at("/subscribers/0/state").asText()).isEqualTo("refused");
    assertThat(docent("inspect", "/c/.history/subscribers").succeeds().output())
        .startsWith("/c is a config");
  }

  @EnsembleTest
  void aPutThatMakesSubscribersLeaveIsNoSuccess() throws Exception {
    Config<String> config = new Config<>(client, "/c", Codec.text());
    config.publish("fine");
    config.reportingAs("sturdy").watch();
    LiveValue<String> frail = config.reportingAs("frail").watch();
    frail.subscribe(
        value -> {
          if (value.equals("fatal")) {
            frail.close();
          }
        });
    Run.eventually().until(() -> config.rollout().orElseThrow().reports().size() == 2);

    assertThat(docent("config put", "/c", "fatal", "--wait=500ms").failsWith(Exit.TIMED_OUT))
        .contains("2 subscribers reported before");
    docent("config rollback", "/c", "--wait").succeeds();
  }

  @EnsembleTest
  void anAutomaticRollbackLeavesALaterPutAlone() throws Exception {
    Config<String> config = new Config<>(client, "/c", Codec.text());
    config.publish("1");
    config.withValidator(text -> text.matches("\\d"), "it must be a digit").reporting().watch();
    Link link = ensemble.newLink();
    environment.put("DOCENT_CONNECT", link.connectString());
    AtomicInteger writes = new AtomicInteger();
    Predicate<Request> setsValue =
        request ->
            request.ops().stream()
                .anyMatch(op -> op.kind() == OpKind.SET_DATA && op.path().equals("/c"));
    Interception undo =
        link.holdRequestsFrom(setsValue.and(request -> writes.incrementAndGet() == 2));

    Run put = docent("config put", "/c", "many", "--rollback");
    undo.await();
    config.publish("7");
    link.release();

    assertThat(put.failsWith(Exit.REFUSED)).contains("not rolled back");
    assertThat(config.read().orElseThrow().value()).isEqualTo("7");
  }
}
