package dev.docent.cli.inspect;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.cli.common.Durations;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Text;
import dev.docent.queue.DeadLetter;
import dev.docent.queue.QueueAccount;
import dev.docent.queue.QueueStatus;
import dev.docent.queue.QueuedItem;
import java.util.ArrayList;
import java.util.List;

/** Queues in words. */
final class QueueFindings {
  private QueueFindings() {}

  static Finding of(QueueAccount queue) {
    QueueStatus status = queue.status();
    ObjectNode figures =
        Json.object()
            .put("order", QueueWords.kind(status))
            .put("size", status.size())
            .put("claimed", status.claimed())
            .put("delayed", status.delayed().isPresent() ? status.delayed().getAsLong() : null)
            .put("idleConsumers", status.idleConsumers())
            .put("blockedProducers", status.blockedProducers())
            .put("deadLetters", status.deadLetters());
    List<Finding.Entry> entries = new ArrayList<>();
    entries.add(
        Finding.Entry.of(
            "waiting",
            "%s for an item, %s for room"
                .formatted(
                    Text.count(status.idleConsumers(), "consumer"),
                    Text.count(status.blockedProducers(), "producer"))));
    queue
        .oldest()
        .ifPresent(
            item -> {
              entries.add(
                  Finding.Entry.of(
                      queue.searchedAll() ? "oldest item" : "oldest item near the front",
                      "put %s ago: %s"
                          .formatted(Durations.since(item.since()), Text.preview(item.data()))));
              Json.withData(figures.putObject("oldest"), item.data())
                  .put("since", item.since().toString())
                  .put("searchedAll", queue.searchedAll());
            });
    queue.claims().forEach(claim -> entries.add(entry(claim)));
    queue.deadLetters().forEach(letter -> entries.add(entry(letter)));
    figures.set("claims", Json.array(queue.claims(), QueueFindings::holderJson));
    figures.set("oldestDeadLetters", Json.array(queue.deadLetters(), QueueWords::json));
    return new Finding(
        queue.path(),
        "queue",
        QueueWords.summary(status),
        entries,
        status.claimed()
            - queue.claims().size()
            + status.deadLetters()
            - queue.deadLetters().size(),
        figures);
  }

  static Finding ofCurator(String path, long size) {
    return new Finding(
        path,
        "curator queue",
        "a Curator queue with " + Text.count(size, "item"),
        List.of(),
        0,
        Json.object().put("size", size));
  }

  private static Finding.Entry entry(QueuedItem item) {
    QueuedItem.Holder claim = item.holder().orElseThrow();
    String state = "has had an item for " + Durations.since(claim.since());
    return new Finding.Entry(
        claim.name(),
        state,
        "%s %s, session %s".formatted(claim.name(), state, Text.hex(claim.sessionId())),
        true,
        claim.sessionId());
  }

  private static Finding.Entry entry(DeadLetter letter) {
    return Finding.Entry.of(
        "dead for %s after %s"
            .formatted(Durations.since(letter.since()), Text.count(letter.attempts(), "attempt")),
        "%s (%s)".formatted(Text.preview(letter.data()), letter.cause()));
  }

  private static ObjectNode holderJson(QueuedItem item) {
    return QueueWords.json(item.holder().orElseThrow()).put("item", item.id());
  }
}
