package dev.docent.membership;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException.Reason;
import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.OutcomeUnknownException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Connection;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import dev.docent.core.recipe.ZPaths;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Creates a sequential node, and finds it again if even the client cannot tell whether that landed,
 * as when the reply is lost with the session. On the loop.
 */
final class Numbering {
  /**
   * What a node must look like to have come from a create.
   *
   * @param after the last change among its parent's children before it
   */
  private record Attempt(byte[] data, long owner, long after) {
    boolean mayHaveMade(Node node) {
      return node.stat().getCzxid() > after
          && node.stat().getEphemeralOwner() == owner
          && Arrays.equals(node.data(), data);
    }
  }

  final String prefix;
  private final String parent;
  private final NodeOptions options;
  private @Nullable Attempt inDoubt;

  Numbering(String prefix, NodeOptions options) {
    this.prefix = prefix;
    this.parent = ZPaths.parent(prefix);
    this.options = options;
  }

  boolean isInDoubt() {
    return inDoubt != null;
  }

  /** The new node's path; empty if the connection broke, so that it is time to look again. */
  CompletableFuture<Optional<String>> create(Scope scope, byte[] data) {
    return scope
        .connection()
        .thenCompose(
            on ->
                scope
                    .stat(parent)
                    .thenCompose(
                        stat -> {
                          long owner = options.mode().isEphemeral() ? on.sessionId() : 0;
                          long after = stat.map(Stat::getPzxid).orElse(0L);
                          return send(scope, on, new Attempt(data, owner, after));
                        }));
  }

  /** The node that a create of unknown outcome made, if there was one and it did. */
  CompletableFuture<Optional<String>> findLost(Scope scope) {
    Attempt lost = inDoubt;
    if (lost == null) {
      return completedFuture(Optional.empty());
    }
    return scope
        .read(Query.children(parent).latest())
        .thenCompose(seen -> Futures.all(siblings(seen).map(path -> read(scope, path)).toList()))
        .thenApply(
            nodes -> {
              inDoubt = null;
              return nodes.stream()
                  .flatMap(Optional::stream)
                  .filter(lost::mayHaveMade)
                  .map(Node::path)
                  .max(Comparator.naturalOrder());
            });
  }

  private CompletableFuture<Optional<String>> send(Scope scope, Connection on, Attempt attempt) {
    Transaction create = new Transaction().create(prefix, attempt.data, options);
    return Futures.recover(
        Futures.onConflict(
            scope.commitOwnNamed(create, on).thenApply(committed -> committed.created(0)),
            Reason.BAD_VERSION,
            () -> completedFuture(Optional.empty())),
        OutcomeUnknownException.class,
        unknown -> {
          inDoubt = attempt;
          return completedFuture(Optional.empty());
        });
  }

  private Stream<String> siblings(Seen seen) {
    String numbered = Pattern.quote(ZPaths.name(prefix)) + "\\d{10}";
    return seen.children(parent).stream()
        .filter(Pattern.compile(numbered).asMatchPredicate())
        .map(name -> ZPaths.child(parent, name));
  }

  /** One that this client may not read is another's. */
  private static CompletableFuture<Optional<Node>> read(Scope scope, String path) {
    return PayloadCheck.unlessRefused(scope.get(path));
  }
}
