package dev.docent.cli.inspect;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.cli.common.Durations;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Text;
import dev.docent.queue.DeadLetter;
import dev.docent.queue.QueueKind;
import dev.docent.queue.QueueStatus;
import dev.docent.queue.QueuedItem;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A queue's status, items and dead letters, for people and as JSON. */
public final class QueueWords {
  private QueueWords() {}

  public static String summary(QueueStatus status) {
    long delayed = status.delayed().orElse(0);
    String waitsFor = status.kind() == QueueKind.DELAY ? "not yet due" : "waiting for a retry";
    return "a %s queue with %s, %d of them claimed,%s and %s"
        .formatted(
            kind(status),
            Text.count(status.size(), "item"),
            status.claimed(),
            delayed == 0 ? "" : " %d %s,".formatted(delayed, waitsFor),
            Text.count(status.deadLetters(), "dead letter"));
  }

  /** Its id, its state and history, and its data. */
  public static List<String> lines(QueuedItem item) {
    List<String> facts = new ArrayList<>(List.of(state(item)));
    item.priority().ifPresent(priority -> facts.add("priority " + priority));
    facts.add(Durations.since(item.since()) + " old");
    facts.add(Text.count(item.attempts(), "attempt"));
    item.lastFailure().ifPresent(cause -> facts.add("last failure: " + cause));
    return lines(item.id(), String.join(", ", facts), item.data());
  }

  public static List<String> lines(DeadLetter letter) {
    String facts =
        "dead for %s, %s, last failure: %s"
            .formatted(
                Durations.since(letter.since()),
                Text.count(letter.attempts(), "attempt"),
                letter.cause());
    return lines(letter.id(), facts, letter.data());
  }

  public static ObjectNode json(QueuedItem item) {
    ObjectNode json =
        Json.withData(Json.object().put("id", item.id()), item.data())
            .put("state", item.state().name().toLowerCase(Locale.ROOT))
            .put("attempts", item.attempts())
            .put("lastFailure", item.lastFailure().orElse(null))
            .put("since", item.since().toString())
            .put("due", item.due().map(Instant::toString).orElse(null));
    item.priority().ifPresent(priority -> json.put("priority", priority));
    return json.set("holder", item.holder().map(QueueWords::json).orElse(null));
  }

  public static ObjectNode json(DeadLetter letter) {
    return Json.withData(Json.object().put("id", letter.id()), letter.data())
        .put("attempts", letter.attempts())
        .put("cause", letter.cause())
        .put("since", letter.since().toString());
  }

  static ObjectNode json(QueuedItem.Holder holder) {
    return Json.object()
        .put("name", holder.name())
        .put("session", Text.hex(holder.sessionId()))
        .put("since", holder.since().toString());
  }

  static String kind(QueueStatus status) {
    return status.kind().name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static String state(QueuedItem item) {
    return switch (item.state()) {
      case READY -> "ready";
      case HELD -> {
        QueuedItem.Holder holder = item.holder().orElseThrow();
        yield "held by %s (session %s) for %s"
            .formatted(
                holder.name(), Text.hex(holder.sessionId()), Durations.since(holder.since()));
      }
      case DELAYED ->
          (item.lastFailure().isPresent() || item.attempts() > 0
                  ? "waiting for a retry"
                  : "delayed")
              + item.due()
                  .map(
                      due -> ", due in " + Durations.describe(Duration.between(Instant.now(), due)))
                  .orElse("");
    };
  }

  private static List<String> lines(String id, String facts, byte[] data) {
    return List.of(id, "  " + Text.printable(facts), "  " + Text.preview(data));
  }
}
