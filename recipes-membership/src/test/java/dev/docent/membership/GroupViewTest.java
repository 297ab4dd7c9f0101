package dev.docent.membership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.docent.cluster.Backup;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.harness.Ensemble;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

class GroupViewTest extends GroupFixture {
  @EnsembleTest
  void followsAGroupFromBeforeItExistsUntilAfterItIsReaped(Ensemble ensemble) throws Exception {
    Story story = new Story();
    GroupView view = GroupView.watch(client(ensemble), GROUP, story);
    Map<String, Member> atFirst = view.members();
    DocentClient client = client(ensemble);

    GroupMember member = join(client, "a", "1");
    assertThat(story.next()).isEqualTo("Joined a 1");
    member.setThisData(bytes("2"));
    assertThat(story.next()).isEqualTo("Updated a 1>2");
    assertThat(view.members().get("a").sessionId()).isEqualTo(client.sessionId());
    member.close();
    assertThat(story.next()).isEqualTo("Left a 2");

    ensemble.reapNow();
    join(client, "b", "");
    assertThat(story.next()).isEqualTo("Joined b ");
    assertThat(view.members()).containsOnlyKeys("b");
    assertThat(atFirst).isEmpty();
  }

  @EnsembleTest
  void waitsForEnoughMembers(Ensemble ensemble) throws Exception {
    Link link = ensemble.newLink();
    GroupView view = GroupView.watch(client(ensemble, link), GROUP);
    CompletableFuture<Map<String, Member>> two = view.awaitMembersAsync(2);
    CompletableFuture<Map<String, Member>> three = view.awaitMembersAsync(3);
    DocentClient client = client(ensemble);

    join(client, "b", "");
    assertThat(view.awaitMembers(1, LONG)).isPresent();
    assertThat(view.awaitMembers(2, Duration.ofMillis(50))).isEmpty();
    join(client, "a", "");
    assertThat(two.get().keySet()).containsExactly("a", "b");

    link.refuse();
    await().until(view::isStale);
    assertThat(view.members()).hasSize(2);
    assertThat(view.awaitMembers(2, Duration.ZERO)).as("a stale view proves nothing").isEmpty();
    link.heal();
    assertThat(view.awaitMembers(2, LONG)).isPresent();

    view.close();
    assertThatThrownBy(three::get).hasMessageContaining("closed");
    await().until(() -> link.watchCount() == 0);
  }

  @EnsembleTest
  void aJoinInAGroupOfSixThousandCostsOneReadAndUnderTwoKilobytes(Ensemble ensemble)
      throws Exception {
    DocentClient client = client(ensemble);
    client.nodes().create(GROUP, bytes(""), NodeOptions.persistent().withParents());
    for (int thousand = 0; thousand < 6; thousand++) {
      Transaction crowd = new Transaction();
      for (int n = 0; n < 1000; n++) {
        crowd.create(GROUP + "/" + thousand + "-" + n, bytes(""), NodeOptions.ephemeral());
      }
      client.nodes().commit(crowd);
    }
    Link link = ensemble.newLink();
    GroupView view = GroupView.watch(client(ensemble, link), GROUP);
    assertThat(view.members()).hasSize(6000);
    link.resetTraffic();

    join(client, "newcomer", "x".repeat(120));

    assertThat(view.awaitMembers(6001, LONG)).isPresent();
    assertThat(link.traffic().requests(OpKind.GET_CHILDREN)).isZero();
    assertThat(link.traffic().requests(OpKind.GET_DATA)).isEqualTo(1);
    assertThat(link.bytesCarried()).isBetween(120L, 2000L);
  }

  @EnsembleTest
  void aMemberThatMayNotBeReadMakesTheViewStaleUntilItLeaves(Ensemble ensemble) throws Exception {
    DocentClient plain = client(ensemble);
    join(plain, "plain", "");
    GroupView early = GroupView.watch(plain, GROUP);
    DocentClient secured =
        ensemble.closeAfter(builder(ensemble.connectString()).digest("worker", "secret").connect());

    GroupMember hidden = join(secured, "hidden", "");

    GroupView late = GroupView.watch(plain, GROUP);
    assertThat(late.isStale()).isTrue();
    assertThat(late.members()).containsOnlyKeys("plain");
    assertThat(late.problems())
        .singleElement()
        .asString()
        .contains(GROUP + "/hidden", "permission");
    await().until(early::isStale);
    hidden.close();
    await().until(() -> !early.isStale() && !late.isStale() && late.problems().isEmpty());
  }

  @EnsembleTest
  void itShowsARestoredGroupAsItIs(Ensemble ensemble) throws Exception {
    DocentClient client = client(ensemble);
    client.nodes().create(GROUP + "/kept", bytes("old"), NodeOptions.persistent().withParents());
    GroupView view = GroupView.watch(client, GROUP);
    Backup backup = ensemble.backUp();
    client.nodes().set(GROUP + "/kept", bytes("undone"));
    client.nodes().create(GROUP + "/undone", bytes(""));
    assertThat(view.awaitMembers(2, LONG)).isPresent();

    ensemble.restore(backup);
    ensemble.readmitClients();
    // The view cannot be stale before its client has noticed the outage.
    client.nodes().sync();

    await().until(() -> !view.isStale());
    assertThat(view.members().values()).extracting(Member::text).containsExactly("old");
  }
}
