package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.docent.cluster.Interception;
import dev.docent.cluster.Link;
import dev.docent.cluster.OpKind;
import dev.docent.cluster.Request;
import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.LeaseLostException;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.harness.EnsembleTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;

class QueueFailureTest extends QueueFixture {
  @EnsembleTest
  void aTakeThatIsCutOffLooksAgainFromTheStartBeforeItSaysEmpty() throws Exception {
    Link link = ensemble.newLink().includeUpkeep();
    DistributedQueue<String> queue = queue(link);
    assertThat(queue.tryTake(Duration.ZERO)).isEmpty();
    List<Request> sent = new CopyOnWriteArrayList<>();
    link.dropRequest(Request.of(OpKind.MULTI_READ)).then(() -> link.onRequest(sent::add));

    assertThat(queue.tryTake(Duration.ZERO)).isEmpty();

    // The lost read is sent again; then the whole look is, on the one connection.
    assertThat(sent.stream().map(Request::kind))
        .containsSubsequence(OpKind.MULTI_READ, OpKind.SYNC, OpKind.MULTI_READ);
  }

  @EnsembleTest
  void aDeadConsumersItemComesBackInItsPlaceAndItCannotAcknowledge() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> doomed = queue(link);
    DistributedQueue<String> heir = queue();
    heir.putAll(numbers(0, 4));
    Claim<String> stale = doomed.take();
    heir.take().acknowledge();

    ensemble.expireSession(link);

    Claim<String> again = heir.take();
    assertThat(again.item()).isEqualTo("0");
    assertThat(again.attempt()).isEqualTo(2);
    assertThat(again.token()).isGreaterThan(stale.token());
    stale.whenLost().toCompletableFuture().get();
    assertThatThrownBy(stale::acknowledge).isInstanceOf(LeaseLostException.class);
    again.acknowledge();
    assertThat(doomed.takeBatch(9).items()).containsExactly("2", "3");
  }

  @EnsembleTest
  void anIdleConsumerGetsADeadOnesItemWithNoFurtherPut() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> doomed = queue(link);
    doomed.put("a");
    doomed.take();
    CompletableFuture<Claim<String>> waiting = queue().takeAsync();
    awaitChildren(PATH + "/consumers", 1);

    ensemble.expireSession(link);

    assertThat(waiting.get().attempt()).isEqualTo(2);
  }

  @EnsembleTest
  void anIdleConsumerDoesNotWaitForTheSessionOfADeadOneAheadOfIt() throws Exception {
    Link link = ensemble.newLink();
    queue(link).takeAsync();
    eventually().until(() -> link.watchCount() >= 2);
    link.refuse();
    DocentClient client =
        ensemble.closeAfter(
            DocentClient.builder(ensemble.connectString())
                .sessionTimeout(Duration.ofSeconds(4))
                .connect());
    CompletableFuture<Claim<String>> behind =
        new DistributedQueue<>(client, PATH, Codec.text()).takeAsync();
    awaitChildren(PATH + "/consumers", 2);

    queue().put("a");

    assertThat(behind).succeedsWithin(PATIENCE.dividedBy(4)).extracting(Claim::item).isEqualTo("a");
  }

  @EnsembleTest
  void aBatchWhoseAcknowledgementWasAbandonedCanBeAcknowledgedAgain() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> queue = queue(link);
    queue.putAll(List.of("a", "b"));
    Batch<String> batch = queue.takeBatch(2);
    Interception lost = link.dropRequest(Request::isWrite).then(link::refuse);
    CompletableFuture<Void> abandoned = batch.acknowledgeAsync();
    lost.await();
    abandoned.cancel(true);

    CompletableFuture<Void> again = batch.acknowledgeAsync();
    link.heal();

    again.get();
    assertThat(queue.size()).isZero();
  }

  @EnsembleTest
  void aPutThatTimedOutIsNotSentAgain() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> queue = queue(link);
    queue.put("a");
    link.holdRequests();
    assertThatThrownBy(() -> queue.tryPut("late", Duration.ofMillis(50)))
        .isInstanceOf(OutcomeUnknownException.class);
    link.refuse();
    link.heal();

    queue.put("b");
    assertThat(drain(queue)).containsExactly("a", "b");
  }

  @EnsembleTest
  void aClaimDeletedByAnOperatorCannotAcknowledgeItsSuccessorsItem() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(List.of("a", "b"));
    Batch<String> stale = queue.takeBatch(2);
    for (String claim : children(PATH + "/claims")) {
      ensemble.operator().delete(PATH + "/claims/" + claim, -1);
    }
    Batch<String> fresh = queue().takeBatch(2);

    assertThatThrownBy(stale.claims().get(0)::acknowledge).isInstanceOf(LeaseLostException.class);
    stale.claims().get(1).whenLost().toCompletableFuture().get();
    stale.close();
    fresh.acknowledge();
    assertThat(queue.size()).isZero();
  }

  @EnsembleTest
  void anItemThatAlwaysFailsReachesTheDeadLettersAndCanBeRequeued() throws Exception {
    DistributedQueue<String> queue = queue(DEFAULTS.withMaxAttempts(2));
    queue.putAll(List.of("poison", "fine"));
    queue.take().release("first\ntry");
    queue.take().close();

    DeadLetters dead = queue.deadLetters();
    DeadLetter letter = Iterables.getOnlyElement(dead.list(10));
    assertThat(List.of(letter.text(), letter.attempts(), letter.cause()))
        .containsExactly("poison", 2, "first try");
    assertThat(queue.size()).isEqualTo(1);

    assertThat(dead.requeue(letter.id())).isTrue();
    assertThat(dead.requeue(letter.id())).isFalse();
    assertThat(dead.count()).isZero();
    Batch<String> rest = queue.takeBatch(5);
    assertThat(rest.items()).containsExactly("fine", "poison");
    assertThat(rest.claims()).allMatch(claim -> claim.attempt() == 1);
  }

  @EnsembleTest
  void anItemThatKillsItsConsumersTakesNoOthersToTheDeadLetters() throws Exception {
    QueueOptions options = DEFAULTS.withMaxAttempts(2);
    queue().putAll(List.of("killer", "b", "c"));
    for (List<String> expected : List.of(List.of("killer", "b", "c"), List.of("killer"))) {
      try (DocentClient victim = client()) {
        assertThat(new DistributedQueue<>(victim, PATH, Codec.text(), options).takeBatch(3).items())
            .isEqualTo(expected);
      }
      awaitChildren(PATH + "/claims", 0);
    }

    DistributedQueue<String> survivor = queue(options);
    assertThat(drain(survivor)).containsExactly("b", "c");
    DeadLetter letter = Iterables.getOnlyElement(survivor.deadLetters().list(10));
    assertThat(letter.attempts()).isEqualTo(2);
    assertThat(letter.cause()).contains("did not acknowledge");
  }

  @EnsembleTest
  void deadLettersArePagedDiscardedAndRequeued() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(List.of("one", "two", "three", "four"));
    for (Claim<String> claim : queue.takeBatch(3)) {
      claim.reject("no good");
    }

    DeadLetters dead = queue.deadLetters();
    List<DeadLetter> page = dead.list(2);
    assertThat(page).extracting(DeadLetter::text).containsExactly("one", "two");
    assertThat(dead.discard(page.get(1).id())).isTrue();
    assertThat(dead.listAfter(page.get(1).id(), 9))
        .extracting(DeadLetter::text)
        .containsExactly("three");
    assertThat(dead.requeueAll()).isEqualTo(2);
    queue.take().reject("no good");
    assertThat(dead.discardAll()).isEqualTo(1);
    assertThat(drain(queue)).containsExactly("one", "three");
  }

  @EnsembleTest
  void aTakeCancelledWithItsClaimInFlightCostsTheItemNeitherPlaceNorAttempt() throws Exception {
    Link link = ensemble.newLink();
    DistributedQueue<String> queue = queue(link);
    queue.putAll(List.of("a", "b"));
    Interception claiming = link.holdRepliesFrom(Request.of(OpKind.CREATE, PATH + "/claims"));
    CompletableFuture<Claim<String>> take = queue.takeAsync();
    claiming.await();
    awaitChildren(PATH + "/claims", 1);

    take.cancel(true);
    link.release();
    awaitChildren(PATH + "/claims", 0);

    Claim<String> claim = queue.take();
    assertThat(claim.item()).isEqualTo("a");
    assertThat(claim.attempt()).isEqualTo(1);
  }

  @EnsembleTest
  void aLoneConsumerKeepsTheOrderIfItCancelsTakesJustAsTheyAreServed() throws Exception {
    queue().putAll(numbers(0, 60));
    Semaphore decoded = new Semaphore(0);
    Codec<String> announcing =
        Codec.of(
            Codec.text()::encode,
            bytes -> {
              decoded.release();
              return new String(bytes, UTF_8);
            });
    DistributedQueue<String> queue = new DistributedQueue<>(client(), PATH, announcing);

    for (String expected : numbers(0, 60)) {
      decoded.drainPermits();
      CompletableFuture<Claim<String>> take = queue.takeAsync();
      while (decoded.availablePermits() == 0 && !take.isDone()) {
        Thread.onSpinWait();
      }
      // Waits out the hand-over, which has the client's loop, but not the future's completion.
      queue.sizeAsync();
      Claim<String> claim = take.cancel(true) ? queue.take() : take.get();
      assertThat(List.of(claim.item(), claim.attempt())).containsExactly(expected, 1);
      claim.acknowledge();
    }
  }

  @EnsembleTest
  void aWaitingTakeOutlastsItsSessionAndEndsWithItsClient() throws Exception {
    Link link = ensemble.newLink();
    DocentClient client = client(link);
    DistributedQueue<String> queue = new DistributedQueue<>(client, PATH, Codec.text());
    CompletableFuture<Claim<String>> first = queue.takeAsync();
    CompletableFuture<Claim<String>> second = queue.takeAsync();
    eventually().until(() -> link.watchCount() >= 2);

    ensemble.expireSession(link);
    queue().put("a");
    assertThat(first.get().item()).isEqualTo("a");

    client.close();
    assertThatThrownBy(second::get).hasCauseInstanceOf(IllegalStateException.class);
  }

  @EnsembleTest
  void aQueueThatIsDeletedStartsAfreshAndOldClaimsDoNotTouchIt() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(List.of("old", "older"));
    Claim<String> stale = queue.take();
    client().nodes().deleteSubtree("/work");

    queue.put("new");
    Claim<String> fresh = queue.take();

    assertThatThrownBy(stale::acknowledge).isInstanceOf(LeaseLostException.class);
    assertThat(fresh.item()).isEqualTo("new");
    assertThat(queue.size()).isEqualTo(1);
  }

  @EnsembleTest
  void anItemDeletedByAnOperatorIsSkippedAndNoLongerCounted() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.putAll(numbers(0, 5));
    queue.take().acknowledge();
    queue.take().acknowledge();
    String segment = PATH + "/items/" + children(PATH + "/items").get(0);
    ensemble.operator().delete(segment + "/item-0000000003", -1);

    assertThat(queue.peek()).contains("3");
    assertThat(queue.take().item()).isEqualTo("3");
    assertThat(queue.size()).isEqualTo(2);
  }

  @EnsembleTest(members = 3)
  void theLeaderDiesUnderAStreamOfPuts() throws Exception {
    DistributedQueue<String> queue = queue();
    queue.put("0");
    Claim<String> held = queue.take();
    List<CompletableFuture<Void>> puts = new ArrayList<>();
    int leader = ensemble.leader();
    for (String item : numbers(1, 1200)) {
      puts.add(queue.putAsync(item));
      if (item.equals("600")) {
        ensemble.kill(leader);
      }
    }
    puts.forEach(CompletableFuture::join);

    held.acknowledge();
    assertThat(drain(queue)).isEqualTo(numbers(1, 1200));
  }
}
