package dev.docent.config;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Codec;
import dev.docent.core.DocentException;
import dev.docent.core.InvalidValueException;
import dev.docent.core.Node;
import dev.docent.core.internal.Call;
import dev.docent.core.internal.Followers;
import dev.docent.core.internal.Futures;
import dev.docent.core.internal.Kernel;
import dev.docent.core.internal.Listing;
import dev.docent.core.internal.LogSegment;
import dev.docent.core.internal.Mailbox;
import dev.docent.core.internal.Pump;
import dev.docent.core.internal.Registration;
import dev.docent.core.internal.Session;
import dev.docent.core.internal.SessionEnded;
import dev.docent.core.internal.Watch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One subscription. Each round reads what is new in one segment and waits until the listener has
 * had it, so a slow listener costs no memory. With nothing new, the round's watches start the next.
 */
final class TopicReader<T> {
  private static final Duration PAUSE_AFTER_ERROR = Duration.ofSeconds(2);

  private final Kernel kernel;
  private final TopicTree tree;
  private final Codec<T> codec;
  private final TopicListener<T> listener;
  private final Mailbox mailbox;
  private final Call call;
  private final Pump pump;
  private final List<Registration> watches = new ArrayList<>();

  /** What the listener should get next. */
  private TopicPosition expected;

  /** Where to read next. It runs ahead of {@link #expected} over messages that are gone. */
  private TopicPosition cursor;

  private @Nullable LogSegment segment;
  private boolean failing;

  /** Whether the last round found one message that needed a read, as the next probably will. */
  private boolean trickling;

  TopicReader(
      Kernel kernel,
      TopicTree tree,
      Codec<T> codec,
      TopicPosition from,
      TopicListener<T> listener,
      Mailbox mailbox) {
    this.kernel = kernel;
    this.tree = tree;
    this.codec = codec;
    this.listener = listener;
    this.mailbox = mailbox;
    expected = from;
    cursor = from;
    call = kernel.background();
    pump = new Pump(kernel.loop(), this::round, this::onFailure);
  }

  Registration start() {
    call.onDone(mailbox::close);
    call.onDone(() -> watches.forEach(Registration::cancel));
    pump.poke();
    return call::end;
  }

  private CompletableFuture<Void> round() {
    return call.session()
        .thenCompose(
            session -> {
              List<Registration> old = List.copyOf(watches);
              watches.clear();
              LogSegment known = segment;
              CompletableFuture<Void> round =
                  known == null ? locate(session) : read(session, known);
              old.forEach(Registration::cancel);
              return round;
            })
        .thenRun(() -> failing = false);
  }

  private void onFailure(Throwable error) {
    if (error instanceof SessionEnded) {
      pump.poke();
    } else if (!call.isDone()) {
      if (!failing) {
        DocentException reported = Followers.asDocentException(error);
        mailbox.execute(() -> listener.onError(reported));
      }
      failing = true;
      call.pause(PAUSE_AFTER_ERROR).thenRun(pump::poke);
    }
  }

  /** Finds the first segment that reaches the cursor. */
  private CompletableFuture<Void> locate(Session session) {
    // A server that lags could show a deleted topic in place of the one that the cursor is in.
    return session
        .afterSync(
            () ->
                keep(session.watches().children(tree.log().path(), event -> pump.poke()))
                    .thenCombine(
                        session.get(tree.header()),
                        (segments, header) -> {
                          header.ifPresent(tree::retentionIn);
                          return segments;
                        }))
        .thenAccept(segments -> segments.ifPresent(this::choose));
  }

  private void choose(Listing segments) {
    long id = segments.stat().getCzxid();
    cursor = new TopicPosition(id, cursor.offsetIn(id));
    for (LogSegment candidate : tree.log().segmentsIn(segments.names())) {
      if (candidate.position(candidate.size()) >= cursor.offset()) {
        segment = candidate;
        pump.poke();
        return;
      }
    }
  }

  private CompletableFuture<Void> read(Session session, LogSegment from) {
    CompletableFuture<Optional<Node>> head =
        keep(session.watches().dataIfPresent(from.path(), event -> pump.poke()));
    // Sent behind that read, so that a lone large message takes one round trip too.
    List<String> guess = trickling ? List.of(from.entry(indexOfCursor(from))) : List.of();
    CompletableFuture<List<Optional<Node>>> guessed = LogSegment.read(session, guess);
    return head.thenCompose(
        found -> {
          int appended = found.map(node -> from.appended(node.stat())).orElse(0);
          List<String> unread =
              IntStream.rangeClosed(indexOfCursor(from), appended).mapToObj(from::entry).toList();
          Optional<Node> headline =
              unread.size() == 1
                  ? found.flatMap(node -> Headline.in(node, unread.get(0)))
                  : Optional.empty();
          trickling = unread.size() == 1 && headline.isEmpty();
          return guessed
              .thenCompose(
                  early -> {
                    if (headline.isPresent()) {
                      return completedFuture(List.of(headline));
                    }
                    // After a reconnect, the guess may have been answered before the segment.
                    return unread.equals(guess) && early.stream().allMatch(Optional::isPresent)
                        ? guessed
                        : LogSegment.read(session, unread);
                  })
              .thenCompose(
                  nodes -> {
                    long offset = Math.max(cursor.offset(), from.position(appended + 1));
                    cursor = new TopicPosition(cursor.topicId(), offset);
                    if (found.isEmpty() || appended == from.size()) {
                      segment = null;
                      pump.poke();
                    }
                    return deliver(from, nodes.stream().flatMap(Optional::stream).toList());
                  });
        });
  }

  private int indexOfCursor(LogSegment in) {
    return (int) Math.max(1, cursor.offset() - in.position(1) + 1);
  }

  private <R> CompletableFuture<R> keep(Watch<R> watch) {
    watches.add(watch);
    return watch.result();
  }

  private CompletableFuture<Void> deliver(LogSegment from, List<Node> messages) {
    if (messages.isEmpty()) {
      return Futures.done();
    }
    for (Node message : messages) {
      TopicPosition position =
          new TopicPosition(cursor.topicId(), from.position(LogSegment.numberOf(message.path())));
      TopicPosition awaited = expected;
      if (!awaited.leadsTo(position)) {
        mailbox.execute(() -> listener.onGap(awaited, position));
      }
      mailbox.execute(() -> tell(message, position));
      expected = position.next();
    }
    CompletableFuture<Void> heard = new CompletableFuture<>();
    mailbox.execute(() -> kernel.loop().execute(() -> heard.complete(null)));
    return heard;
  }

  private void tell(Node message, TopicPosition position) {
    T value;
    try {
      value = requireNonNull(codec.decode(message.data()), "The codec returned null");
    } catch (RuntimeException | StackOverflowError e) {
      listener.onError(new InvalidValueException(message.path(), e));
      return;
    }
    listener.onMessage(
        new TopicMessage<>(value, position, Instant.ofEpochMilli(message.stat().getCtime())));
  }
}
