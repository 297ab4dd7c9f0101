package dev.docent.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.core.AclPolicy;
import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.InvalidValueException;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;

class ConfigTest extends ConfigFixture {
  @EnsembleTest
  void theNodeHoldsPlainBytesAndItsHistoryIsBounded(Ensemble ensemble) throws Exception {
    Config<Integer> config = limit(ensemble).withHistory(2);
    assertThat(config.read()).isEmpty();
    assertThat(config.history()).isEmpty();

    for (int n = 0; n < 5; n++) {
      assertThat(config.publish(10 + n)).isEqualTo(n);
    }
    assertThat(config.publish(14)).as("the same value again").isEqualTo(4);

    ZooKeeper operator = ensemble.operator();
    assertThat(operator.getData(PATH, false, null)).asString(UTF_8).isEqualTo("14");
    assertThat(operator.getData(PATH + "/.history", false, null))
        .asString(UTF_8)
        .matches("by.2=.+\nby.3=.+\nby.4=.+\nformat=1\nkeep=2\n");
    assertThat(operator.getChildren(PATH + "/.history", false))
        .hasSize(4)
        .filteredOn(name -> !name.startsWith("pin-"))
        .containsExactlyInAnyOrder("0000000002", "0000000003", "0000000004");
    assertThat(values(config)).containsExactly(14, 13, 12);
  }

  @EnsembleTest
  void aPublishIsTwoRoundTrips(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    Config<Integer> config = limit(ensemble, link);
    config.publish(1);
    link.resetTraffic();

    link.holdReplies();
    CompletableFuture<Integer> published = config.publishAsync(2);
    // The reads of the nodes and of the ACL leave together.
    await().until(() -> link.traffic().requests() == 2);
    link.release();

    assertThat(published.get()).isEqualTo(1);
    assertThat(link.traffic().requests()).isEqualTo(3);
  }

  @EnsembleTest
  void aPublisherWithNoLimitOfItsOwnKeepsTheStoredOne(Ensemble ensemble) throws Exception {
    Config<Integer> config = limit(ensemble);
    config.withHistory(30).publish(0);
    for (int n = 1; n <= 32; n++) {
      config.publish(n);
    }
    assertThat(config.history()).hasSize(31);

    config.withHistory(0).publish(99);
    assertThat(values(config)).containsExactly(99);

    Config<Integer> unrecorded = new Config<>(client(ensemble), "/config/unrecorded", NUMBER);
    unrecorded.withHistory(0).publish(1);
    unrecorded.publish(2);
    assertThat(values(unrecorded)).containsExactly(2);
  }

  @EnsembleTest
  void aRollbackWhoseEarlierValueIsPrunedMeanwhileLooksAgain(Ensemble ensemble) throws Exception {
    Config<Integer> rival = limit(ensemble).withHistory(1);
    rival.publish(1);
    rival.publish(2);
    Link link = ensemble.newLink();
    Interception fetch =
        link.holdRequestsFrom(Request.of(OpKind.GET_DATA, History.pathOf(PATH) + "/"));
    CompletableFuture<Integer> rollback = limit(ensemble, link).rollbackAsync();
    fetch.await();
    rival.publish(3);
    link.release();

    assertThat(rollback.get()).isEqualTo(3);
    assertThat(values(rival)).containsExactly(2, 3);
  }

  @EnsembleTest
  void rollbackPassesOverWhatAnotherToolBroke(Ensemble ensemble) throws Exception {
    Config<Integer> config = limit(ensemble);
    config.publish(1);
    assertThatThrownBy(config::rollback).hasMessageContaining("no earlier valid value");
    config.publish(2);
    overwrite(ensemble, PATH, "two hundred");
    Revision<Integer> broken = config.read().orElseThrow();
    assertThatThrownBy(broken::value).isInstanceOf(InvalidValueException.class);

    assertThat(config.rollback()).isEqualTo(3);
    assertThat(config.read().orElseThrow().value()).isEqualTo(2);
    assertThat(config.history().get(1).bytes()).asString(UTF_8).isEqualTo("two hundred");
    assertThat(config.history().get(1).publishedAt()).isEqualTo(broken.publishedAt());

    assertThatThrownBy(() -> config.rollbackTo(2)).isInstanceOf(InvalidValueException.class);
    assertThatThrownBy(() -> config.rollbackTo(9)).hasMessageContaining("one of [3, 2, 1, 0]");
    config.rollback();
    assertThat(config.read().orElseThrow().value()).isEqualTo(1);
    assertThat(config.rollbackToAsync(1).get()).isEqualTo(5);
    assertThat(config.read().orElseThrow().value()).isEqualTo(2);
  }

  @EnsembleTest
  void compareAndSetNoticesAnyWriteAndAReplacedNode(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Config<Integer> config = new Config<>(client, PATH, NUMBER);
    assertThat(config.publishIfAbsent(1)).isTrue();
    assertThat(config.publishIfAbsent(2)).isFalse();
    Revision<Integer> first = config.read().orElseThrow();

    assertThat(config.compareAndSet(first, 2)).isTrue();
    assertThat(config.compareAndSet(first, 3)).isFalse();
    assertThat(config.compareAndSet(0, 3)).isFalse();
    assertThat(config.compareAndSet(1, 3)).isTrue();

    client.nodes().deleteSubtree(PATH);
    assertThat(config.compareAndSet(first, 4)).isFalse();
    assertThat(config.publish(1)).isEqualTo(first.version());
    assertThat(config.compareAndSet(first, 4)).isFalse();
  }

  @EnsembleTest
  void compareAndSetNoticesANodeReplacedWhileItIsUnderWay(Ensemble ensemble) throws Exception {
    DocentClient rival = client(ensemble);
    Config<Integer> theirs = new Config<>(rival, PATH, NUMBER);
    theirs.publish(1);
    Link link = ensemble.newLink();
    Config<Integer> ours = limit(ensemble, link);

    // Between its reads of the value and of the history, and between those and its write.
    for (OpKind next : List.of(OpKind.GET_CHILDREN, OpKind.SET_DATA)) {
      Revision<Integer> seen = ours.read().orElseThrow();
      Interception held = link.holdRequestsFrom(Request.of(next, PATH));
      CompletableFuture<Boolean> swapped = ours.compareAndSetAsync(seen, 2);
      held.await();
      rival.nodes().deleteSubtree(PATH);
      assertThat(theirs.publish(7)).isEqualTo(seen.version());
      link.release();

      assertThat(swapped.get()).as("replaced before %s", next).isFalse();
      assertThat(values(theirs)).containsExactly(7);
    }
  }

  @EnsembleTest
  void competingUpdatesAreAllAppliedAndRecorded(Ensemble ensemble) throws Exception {
    List<CompletableFuture<Integer>> updates = new ArrayList<>();
    for (int process = 0; process < 3; process++) {
      Config<Integer> config = limit(ensemble).withDefault(0);
      for (int n = 0; n < 7; n++) {
        updates.add(config.updateAsync(count -> count + 1));
      }
    }
    assertThat(updates.stream().map(CompletableFuture::join)).doesNotHaveDuplicates();
    assertThat(values(limit(ensemble)))
        .isEqualTo(IntStream.range(0, 21).mapToObj(n -> 21 - n).toList());
  }

  @EnsembleTest
  void asyncPublishesKeepTheirOrderAroundACancelledOne(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    Config<Integer> config = limit(ensemble, link);
    link.holdReplies();
    config.publishAsync(1);
    config.publishAsync(2).cancel(true);
    config.publishAsync(3);
    CompletableFuture<Integer> last = config.publishAsync(4);
    link.release();

    assertThat(last.get()).isEqualTo(2);
    assertThat(values(config)).containsExactly(4, 3, 1);
  }

  @EnsembleTest
  void whatSubscribersWouldRejectIsNeverPublished(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Config<Integer> positive =
        new Config<>(client, PATH, NUMBER).withValidator(n -> n > 0, "it must be positive");
    assertThatThrownBy(() -> positive.publish(-1))
        .isInstanceOf(InvalidValueException.class)
        .hasMessage("The value for /config/limit is not valid: it must be positive");
    assertThatThrownBy(() -> positive.update(n -> n)).hasMessageContaining("withDefault");

    Config<String> text = new Config<>(client, PATH, Codec.text());
    assertThatThrownBy(() -> text.publish("")).hasMessageContaining("empty");
    assertThatThrownBy(() -> text.publish(" \r\n")).hasMessageContaining("empty");
    assertThatThrownBy(() -> text.publish("x".repeat(2 << 20))).hasMessageContaining("too large");
    assertThat(text.read()).isEmpty();

    text.allowingEmpty().publish("");
    assertThat(text.allowingEmpty().read().orElseThrow().value()).isEmpty();
    assertThat(new Config<>(client, PATH, Codec.bytes()).publish(new byte[] {'\n'})).isEqualTo(1);
  }

  @EnsembleTest
  void valuesTooLargeToSendTwiceStillHaveAHistory(Ensemble ensemble) throws Exception {
    Config<String> config = new Config<>(client(ensemble), PATH, Codec.text());
    config.publish("a".repeat(900_000));
    config.publish("b".repeat(900_000));
    config.rollback();

    assertThat(config.history().stream().map(revision -> revision.value().charAt(0)))
        .containsExactly('a', 'b', 'a');
  }

  @EnsembleTest
  void aSecretCannotBeReadInItsHistory(Ensemble ensemble) throws Exception {
    DocentClient owner =
        ensemble.closeAfter(
            builder(ensemble.connectString())
                .digest("owner", "secret")
                .aclPolicy(AclPolicy.open())
                .connect());
    Config<Integer> config = new Config<>(owner, PATH, NUMBER);
    config.publish(1);
    // Without ADMIN, ZooKeeper hides the digests of the ACL that is to be copied.
    int allButAdmin = ZooDefs.Perms.ALL & ~ZooDefs.Perms.ADMIN;
    owner.nodes().setAcl(PATH, List.of(new ACL(allButAdmin, ZooDefs.Ids.AUTH_IDS)));
    config.publish(2);
    config.publish(3);

    assertThat(values(config)).containsExactly(3, 2, 1);
    assertThatThrownBy(
            () -> ensemble.operator().getData(PATH + "/.history/0000000001", false, null))
        .isInstanceOf(KeeperException.NoAuthException.class);
  }

  @EnsembleTest
  void aHistoryCopiedFromElsewhereIsRefusedByName(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    Config<Integer> config = new Config<>(client, PATH, NUMBER);
    config.publish(1);
    client.nodes().create(PATH + "/.history/0000000001", bytes("7"));

    assertThatThrownBy(() -> config.publish(2))
        .hasMessageContaining("later versions than its value");
    client.nodes().deleteSubtree(PATH + "/.history");
    config.publish(2);
    assertThat(values(config)).containsExactly(2, 1);
  }

  @Test
  void aRevisionCanBeBuiltWithNoServer() {
    Revision<Integer> good = Revision.of(42, NUMBER, 3, Instant.EPOCH);
    Revision<Integer> bad = Revision.rejected(bytes("many"), 4, Instant.EPOCH);

    assertThat(good).isEqualTo(Revision.of(42, NUMBER, 3, Instant.EPOCH)).isNotEqualTo(bad);
    assertThat(good.value()).isEqualTo(42);
    assertThat(good.bytes()).asString(UTF_8).isEqualTo("42");
    assertThat(bad).hasToString("version 4 of 1970-01-01T00:00:00Z (not valid)");
    assertThatThrownBy(bad::value).isInstanceOf(InvalidValueException.class);
  }

  @Test
  void aHistoryKeepsItsOrderAsVersionsWrapAround() {
    List<String> names = List.of("2147483648", "1999999999", "2147483647", "2147483649-7");
    int current = Integer.MIN_VALUE + 1;
    History history = new History(PATH, current, Optional.empty(), names);

    assertThat(history.isAheadOf(current)).isFalse();
    assertThat(history.before(current))
        .extracting(History.Entry::version)
        .containsExactly(Integer.MIN_VALUE, Integer.MAX_VALUE, 1_999_999_999);
    assertThat(history.prune(3).steps())
        .extracting(Transaction.Step::path)
        .containsExactly(PATH + "/.history/1999999999");
    assertThat(history.record(current + 1, bytes(""), NodeOptions.persistent()).steps())
        .extracting(Transaction.Step::path)
        .containsExactly(PATH + "/.history/2147483650");
  }

  @EnsembleTest
  void aHistoryOfALaterFormatIsLeftAlone(Ensemble ensemble) throws Exception {
    Config<Integer> config = limit(ensemble);
    config.publish(1);
    overwrite(ensemble, PATH + "/.history", "format=2\nkeep=0\n");

    assertThatThrownBy(() -> config.publish(2)).hasMessageContaining("Upgrade Docent");
    assertThat(config.read().orElseThrow().value()).isEqualTo(1);
  }
}
