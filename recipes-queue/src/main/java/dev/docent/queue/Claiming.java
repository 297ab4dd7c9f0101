package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.internal.Call;
import dev.docent.core.internal.ConnectionLost;
import dev.docent.core.internal.Futures;
import dev.docent.core.internal.LogSegment;
import dev.docent.core.internal.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The transaction that claims what a {@link Survey} found, and the read that goes with it. */
final class Claiming {
  /**
   * An item whose claim node this session owns.
   *
   * @param version the item's
   * @param envelope counts this attempt; null if someone deleted the item's node
   */
  record Won(LogSegment segment, int index, int version, @Nullable Envelope envelope) {
    String name() {
      return QueueTree.claimName(segment, index, version);
    }
  }

  record Result(List<Won> items, long token) {}

  private final QueueTree tree;
  private final Session session;
  private final byte[] owner;
  private final Offer last;
  private final Transaction steps = new Transaction();
  private final List<Won> items = new ArrayList<>();
  private final List<String> unread = new ArrayList<>();

  /**
   * @param owner the data of the claim nodes, which no other consumer uses
   */
  Claiming(QueueTree tree, Session session, byte[] owner, List<Offer> offers) {
    this.tree = tree;
    this.session = session;
    this.owner = owner;
    this.last = offers.get(offers.size() - 1);
    for (Offer offer : offers) {
      offer.returned().forEach(item -> addReturned(offer.segment(), item));
      addFresh(offer);
    }
  }

  /**
   * Fails with a conflict if another consumer was quicker, and leaves no claim behind if it fails.
   * It needs no receipt, so a lost race does not hold up the session's other writes.
   *
   * @param steady whether the next claim will probably carry on from this one
   */
  CompletableFuture<Result> commit(Call call, ReadAhead<?> readAhead, boolean steady) {
    // An operator may have deleted an item since it was read.
    unread.stream().filter(readAhead::has).forEach(steps::check);
    CompletableFuture<Long> token =
        Futures.recover(
            session.wire().commit(steps).thenApply(done -> done.stat(0).orElseThrow().getMzxid()),
            ConnectionLost.class,
            lost -> findToken());
    CompletableFuture<List<Optional<Node>>> read = readAhead.read(session, unread, last, steady);
    return token.thenCompose(
        zxid ->
            read.thenCombine(
                    session.leases().whenFresh(call),
                    (nodes, unused) -> new Result(withPayloads(nodes), zxid))
                .whenComplete(
                    (result, error) -> {
                      if (error != null) {
                        items.forEach(item -> session.remove(tree.claim(item.name())));
                      }
                    }));
  }

  private void addReturned(LogSegment segment, Node item) {
    int index = LogSegment.numberOf(item.path());
    Envelope envelope = Envelope.redelivered(item);
    // Creating the last attempt's claim proves that it has gone.
    String previous = tree.claim(QueueTree.claimName(segment, index, item.version()));
    steps
        .set(item.path(), envelope.bytes(), item.version())
        .create(previous, new byte[0])
        .delete(previous);
    add(new Won(segment, index, item.version() + 1, envelope));
  }

  private void addFresh(Offer offer) {
    int end = offer.cursor() + offer.fresh();
    if (offer.fresh() > 0) {
      steps.set(offer.segment().path(), Integer.toString(end).getBytes(UTF_8), offer.version());
    }
    for (int index = offer.cursor() + 1; index <= end; index++) {
      unread.add(offer.segment().entry(index));
      add(new Won(offer.segment(), index, 0, null));
    }
  }

  private void add(Won item) {
    items.add(item);
    steps.create(tree.claim(item.name()), owner, NodeOptions.ephemeral());
  }

  /** The reply was lost, but a claim node tells whether the transaction landed, and its zxid. */
  private CompletableFuture<Long> findToken() {
    List<String> claims = items.stream().map(item -> tree.claim(item.name())).toList();
    return session
        .catchUp()
        .thenCompose(unused -> LogSegment.read(session, claims))
        .thenApply(
            nodes ->
                nodes.stream()
                    .flatMap(Optional::stream)
                    .filter(node -> Arrays.equals(node.data(), owner))
                    .findFirst()
                    .orElseThrow(() -> new ConflictException(Reason.NO_NODE, claims.get(0), 0))
                    .stat()
                    .getCzxid());
  }

  private List<Won> withPayloads(List<Optional<Node>> nodes) {
    Iterator<Optional<Node>> fresh = nodes.iterator();
    List<Won> whole = new ArrayList<>(items.size());
    for (Won item : items) {
      whole.add(
          item.envelope != null
              ? item
              : new Won(item.segment, item.index, 0, firstDelivery(fresh.next())));
    }
    return whole;
  }

  private static @Nullable Envelope firstDelivery(Optional<Node> item) {
    return item.map(Envelope::parse)
        .map(e -> new Envelope(e.attempts() + 1, e.priority(), e.cause(), e.source(), e.start()))
        .orElse(null);
  }
}
