package dev.docent.shard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException;
import dev.docent.core.Node;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Scope;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * A member's own {@link Presence}, of which it is the only writer. If the node is ever not as it
 * was written, as after a restore, the grant on it is lost. On the loop.
 */
final class OwnNode {
  final Grant grant;

  private byte[] written;
  private int version;
  private byte @Nullable [] sending;
  private @Nullable Connection confirmedOn;

  OwnNode(Grant grant, byte[] written, Runnable onDoubt) {
    this.grant = grant;
    this.written = written;
    grant.onData(
        node -> {
          if (!isKnown(node)) {
            confirmedOn = null;
            onDoubt.run();
          }
        });
  }

  boolean isConfirmed() {
    return confirmedOn != null && confirmedOn.isCurrent();
  }

  /** The connection on which the node was found as written. It fails if the node was not. */
  CompletableFuture<Connection> confirm(Scope scope) {
    if (isConfirmed()) {
      return completedFuture(requireNonNull(confirmedOn));
    }
    return scope
        .connection()
        .thenCompose(
            connection ->
                read(scope)
                    .thenApply(
                        node -> {
                          confirmedOn = connection;
                          return connection;
                        }));
  }

  /**
   * Sets the node, along with other steps.
   *
   * @return the write's zxid, or empty if it has not landed and may be tried again
   */
  CompletableFuture<OptionalLong> write(
      Scope scope, Connection confirmed, byte[] data, Transaction alongside) {
    sending = data;
    Transaction steps = new Transaction().set(grant.path(), data, version).addAll(alongside);
    return Futures.recover(
            scope.commitOwn(steps, grant, confirmed).thenApply(committed -> committed.stat(0)),
            OutcomeUnknownException.class,
            unknown -> completedFuture(Optional.<Stat>empty()))
        .thenCompose(stat -> stat.isPresent() ? completedFuture(stat.get()) : findOut(scope))
        .thenApply(
            stat -> {
              if (stat.getVersion() == version) {
                return OptionalLong.empty();
              }
              version++;
              written = data;
              return OptionalLong.of(stat.getMzxid());
            })
        .whenComplete(
            (zxid, error) -> {
              sending = null;
              if (error != null
                  && Futures.cause(error) instanceof ConflictException conflict
                  && conflict.path().equals(grant.path())) {
                confirmedOn = null;
              }
            });
  }

  private CompletableFuture<Stat> findOut(Scope scope) {
    return scope
        .catchUp()
        .thenCompose(caughtUp -> read(scope))
        .thenApply(Node::stat)
        .whenComplete(
            (stat, error) -> {
              if (error != null) {
                grant.lose("the reply to a write was lost, and its node cannot be read");
              }
            });
  }

  private CompletableFuture<Node> read(Scope scope) {
    return scope
        .get(grant.path())
        .thenApply(
            found -> {
              if (found.filter(this::isKnown).isEmpty()) {
                grant.lose("its node was deleted, changed or restored");
                throw grant.lostError();
              }
              return found.get();
            });
  }

  private boolean isKnown(Node node) {
    byte[] expected =
        node.version() == version ? written : node.version() == version + 1 ? sending : null;
    return expected != null
        && node.stat().getCzxid() == grant.token()
        && node.buffer().equals(ByteBuffer.wrap(expected));
  }
}
