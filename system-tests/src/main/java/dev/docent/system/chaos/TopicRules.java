package dev.docent.system.chaos;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.docent.harness.Checker;
import dev.docent.harness.History;
import dev.docent.harness.History.Operation;
import dev.docent.harness.History.Outcome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What a topic promises. A {@code publish} or a {@code hear} takes a message and gives its offset;
 * a {@code gap} takes the first offset that was missed and gives the one that comes next.
 */
record TopicRules(int retention) implements Checker {
  @Override
  public List<String> check(History history) {
    if (history.succeeded("publish").isEmpty() || history.succeeded("hear").isEmpty()) {
      return List.of("nothing to check: no message was acknowledged, or none was heard");
    }
    return Stream.of(
            eachOffsetHeardOrMissedInTurn(history),
            oneMessageToAnOffset(history),
            publishersKeepTheirOrder(history),
            nothingFailedIsHeard(history),
            gapsSpareWhatIsRetained(history))
        .flatMap(List::stream)
        .toList();
  }

  /** Each subscriber accounts for every offset once, from 0 to the last that was acknowledged. */
  private static List<String> eachOffsetHeardOrMissedInTurn(History history) {
    List<String> breaches = new ArrayList<>();
    Map<String, Long> reached = new TreeMap<>();
    for (Operation event : history.operations()) {
      boolean gap = event.name().equals("gap");
      if (event.isOk() && (gap || event.name().equals("hear"))) {
        long due = reached.getOrDefault(event.actor(), 0L);
        long from = gap ? (Long) requireNonNull(event.input()) : offset(event);
        long to = gap ? offset(event) : from + 1;
        if (from < due || to <= from) {
          breaches.add("repeated or out of order: %s, when %d was due".formatted(event, due));
        } else if (from > due) {
          breaches.add("skipped without a gap: %s, when %d was due".formatted(event, due));
        }
        reached.put(event.actor(), Math.max(due, to));
      }
    }
    Operation last =
        history.succeeded("publish").stream()
            .max(Comparator.comparingLong(TopicRules::offset))
            .orElseThrow();
    reached.forEach(
        (subscriber, due) -> {
          if (due <= offset(last)) {
            breaches.add(
                "never caught up: %s stopped at %d of %s".formatted(subscriber, due, last));
          }
        });
    return breaches;
  }

  /** Acknowledgements count as witnesses, so a message that another replaced is found too. */
  private static List<String> oneMessageToAnOffset(History history) {
    List<String> breaches = new ArrayList<>();
    Map<Long, Operation> byOffset = new HashMap<>();
    Map<Object, Operation> byMessage = new HashMap<>();
    for (String witness : List.of("publish", "hear")) {
      for (Operation seen : history.succeeded(witness)) {
        Operation there = byOffset.computeIfAbsent(offset(seen), unused -> seen);
        if (!message(there).equals(message(seen))) {
          breaches.add("two messages at one position: " + there + " and " + seen);
        }
        Operation same = byMessage.computeIfAbsent(message(seen), unused -> seen);
        if (offset(same) != offset(seen)) {
          breaches.add("one message at two positions: " + same + " and " + seen);
        }
      }
    }
    return breaches;
  }

  private static List<String> publishersKeepTheirOrder(History history) {
    List<String> breaches = new ArrayList<>();
    Map<String, Operation> latest = new HashMap<>();
    for (Operation publish : history.succeeded("publish")) {
      Operation before = latest.put(publish.actor(), publish);
      if (before != null && offset(publish) < offset(before)) {
        breaches.add("overtaken: " + before + " by " + publish);
      }
    }
    return breaches;
  }

  private static List<String> nothingFailedIsHeard(History history) {
    Set<Object> possible = mayHaveLanded(history).map(TopicRules::message).collect(toSet());
    return history.succeeded("hear").stream()
        .filter(heard -> !possible.contains(message(heard)))
        .map(heard -> "refused or never published: " + heard)
        .toList();
  }

  /** Without this, a gap would excuse any loss. */
  private List<String> gapsSpareWhatIsRetained(History history) {
    List<Operation> publishes = mayHaveLanded(history).toList();
    return history.succeeded("gap").stream()
        .filter(
            gap ->
                publishes.stream().filter(publish -> publish.start() <= gap.end()).count()
                    < offset(gap) + retention)
        .map(gap -> "missed one of the latest %d messages: %s".formatted(retention, gap))
        .toList();
  }

  private static Stream<Operation> mayHaveLanded(History history) {
    return history.named("publish").stream().filter(op -> op.outcome() != Outcome.REFUSED);
  }

  private static Object message(Operation operation) {
    return requireNonNull(operation.input());
  }

  private static long offset(Operation operation) {
    return (Long) requireNonNull(operation.output());
  }
}
