package dev.docent.system.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.docent.harness.History;
import dev.docent.harness.History.Operation;
import dev.docent.harness.History.Outcome;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The topic workload's own rules can fail. The topic here retains one message. */
class TopicRulesTest {
  private static final Operation A = acknowledged("a", 0);
  private static final Operation B = acknowledged("b", 1);

  @Test
  void aGapAndEitherFateOfAnUnknownPublishBreakNoRule() {
    assertThat(
            breaches(
                A,
                B,
                failed("lost", Outcome.UNKNOWN),
                failed("landed", Outcome.UNKNOWN),
                gap(0, 1),
                heard("b", 1),
                heard("landed", 2)))
        .isEmpty();
  }

  @Test
  void aMessageHeardTwiceIsCaught() {
    assertOnly("repeated", A, heard("a", 0), heard("a", 0));
    assertOnly("one message at two positions", A, heard("a", 0), heard("a", 1));
  }

  @Test
  void aMessageHeardOutOfOrderIsCaught() {
    assertOnly("out of order", A, B, gap(0, 1), heard("b", 1), heard("a", 0));
  }

  @Test
  void subscribersThatDisagreeAreCaught() {
    assertOnly(
        "two messages at one position",
        A,
        failed("x", Outcome.UNKNOWN),
        failed("y", Outcome.UNKNOWN),
        heard("a", 0),
        heard("x", 1),
        ok("rival", "hear", "a", 0),
        ok("rival", "hear", "y", 1));
  }

  @Test
  void aPublishersMessagesOutOfOrderAreCaught() {
    assertOnly("overtaken", B, A, heard("a", 0), heard("b", 1));
  }

  @Test
  void anAcknowledgedMessageThatIsSkippedOrReplacedIsCaught() {
    assertOnly("skipped without a gap", A, B, heard("b", 1));
    assertOnly("skipped without a gap", A, B, acknowledged("c", 2), gap(1, 2), heard("c", 2));
    assertOnly("two messages at one position", A, failed("x", Outcome.UNKNOWN), heard("x", 0));
  }

  @Test
  void aMessageThatCertainlyFailedOrWasNeverSentIsCaught() {
    assertOnly("refused", A, failed("x", Outcome.REFUSED), heard("a", 0), heard("x", 1));
    assertOnly("never published", A, heard("a", 0), heard("x", 1));
  }

  @Test
  void aSubscriberThatStopsShortIsCaught() {
    assertOnly("never caught up", A, B, heard("a", 0));
  }

  @Test
  void aGapOverARetainedMessageIsCaught() {
    assertOnly("missed one of the latest", A, B, heard("a", 0), gap(1, 2));
  }

  @Test
  void silenceDoesNotPass() {
    assertOnly("nothing to check", A);
  }

  private static void assertOnly(String complaint, Operation... operations) {
    assertThat(breaches(operations)).singleElement().asString().contains(complaint);
  }

  private static List<String> breaches(Operation... operations) {
    return new TopicRules(1).check(new History(List.of(operations), List.of(), Map.of(), 0));
  }

  private static Operation acknowledged(String message, long offset) {
    return ok("publisher", "publish", message, offset);
  }

  private static Operation failed(String message, Outcome how) {
    return new Operation("publisher", "publish", message, null, how, 0, 1);
  }

  private static Operation heard(String message, long offset) {
    return ok("subscriber", "hear", message, offset);
  }

  private static Operation gap(long expected, long resumed) {
    return ok("subscriber", "gap", expected, resumed);
  }

  private static Operation ok(String actor, String name, Object input, long offset) {
    return new Operation(actor, name, input, offset, Outcome.OK, 0, 1);
  }
}
