package dev.docent.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.anyOf;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Ascii;
import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.DocentException;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Registration;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Signal;
import dev.docent.core.recipe.ZPaths;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one ephemeral node that shows a subscriber's latest verdict. A new verdict replaces the
 * node in one transaction, so the subscriber is never missing or there twice. On the loop.
 */
final class Reporter {
  /** Long enough for someone who is deleting the config to finish. */
  static final Duration BEFORE_RETURNING = Duration.ofSeconds(1);

  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);
  private static final Duration QUIET = Duration.ofMillis(100);
  private static final int MOST_PAUSES = 10;
  private static final int LONGEST_REASON = 500;

  /** Nobody is told when a permission is granted or a quota raised. */
  private static final Duration BEFORE_TRYING_AGAIN = Duration.ofMinutes(1);

  private final Recipes recipes;
  private final String path;
  private final String folder;
  private final String name;
  private final Signal<Verdict> changes = new Signal<>();

  private Registration rounds = Registration.NONE;
  private @Nullable Verdict wanted;
  private @Nullable String standing;
  private CompletableFuture<?> writing = Futures.done();
  private boolean obstructed;
  private boolean warned;

  Reporter(Recipes recipes, String path, String name) {
    this.recipes = recipes;
    this.path = path;
    this.folder = ReportName.folderOf(path);
    this.name = name;
  }

  void start() {
    rounds = recipes.repeat(this::round, this::warn);
  }

  void report(Verdict verdict) {
    if (!verdict.equals(wanted)) {
      wanted = verdict;
      changes.fire(verdict);
    }
  }

  void stop() {
    rounds.cancel();
    writing.whenComplete(
        (written, error) -> {
          String last = standing;
          if (last != null) {
            recipes.run(s -> s.remove(last));
          }
        });
  }

  private CompletableFuture<?> round(Scope s) {
    Verdict verdict = wanted;
    if (verdict == null) {
      // With no report, it would not be waited for.
      return anyOf(s.next(changes), s.pause(QUIET))
          .thenRun(() -> wanted = requireNonNullElse(wanted, Verdict.NONE_YET));
    }
    return obstructed
        ? showOrWait(s, verdict)
        : ifObstructed(
            show(s, verdict),
            obstacle -> {
              obstructed = true;
              return Futures.done();
            });
  }

  /** For when the folder may be missing, or closed to this client. */
  private CompletableFuture<Void> showOrWait(Scope s, Verdict verdict) {
    return s.watch(Query.stat(folder).and(Query.stat(path)))
        .thenCompose(
            watched ->
                ifObstructed(
                    (watched.stat(folder).isPresent() ? Futures.done() : makeFolder(s))
                        .thenCompose(made -> show(s, verdict)),
                    obstacle -> {
                      if (watched.stat(path).isPresent()) {
                        warn(obstacle);
                      }
                      return anyOf(watched.next(), change(s, verdict), s.pause(BEFORE_TRYING_AGAIN))
                          .thenCompose(woken -> settle(s, MOST_PAUSES));
                    }));
  }

  /** Writes the report, and lasts until another is due. */
  private CompletableFuture<Void> show(Scope s, Verdict verdict) {
    ReportName report = new ReportName(name, verdict.write(), verdict.refusal() == null);
    String node = ZPaths.child(folder, report.withId(recipes.newId().getLeastSignificantBits()));
    return creation(s, node, verdict.refusal())
        .thenCompose(create -> s.isOver() ? s.restart() : replace(s, node, create))
        // An ephemeral node has no children, so this hears only of its deletion.
        .thenCompose(written -> s.watch(Query.children(node).ifPresent()))
        .thenCompose(
            own -> {
              obstructed = false;
              warned = false;
              CompletableFuture<?> gone = own.listing(node).isEmpty() ? Futures.done() : own.next();
              return anyOf(gone.thenCompose(v -> s.pause(BEFORE_RETURNING)), change(s, verdict));
            })
        .thenCompose(due -> settle(s, MOST_PAUSES));
  }

  /** A reason may quote the value, so it is for no more eyes than that is. */
  private CompletableFuture<Transaction> creation(Scope s, String node, @Nullable String refusal) {
    if (refusal == null) {
      return completedFuture(new Transaction().create(node, new byte[0], NodeOptions.ephemeral()));
    }
    byte[] reason = Ascii.truncate(refusal, LONGEST_REASON, "...").getBytes(UTF_8);
    return s.permissions(path)
        .thenApply(found -> ConfigAcl.of(recipes, path, found).forCopies())
        .thenApply(
            acl -> new Transaction().create(node, reason, NodeOptions.ephemeral().withAcl(acl)));
  }

  private CompletableFuture<Void> replace(Scope s, String node, Transaction create) {
    Transaction swap =
        standing == null ? create : new Transaction().delete(standing).addAll(create);
    // A conflict means that the old node was gone, or that a lost reply hid our own success.
    CompletableFuture<Void> written =
        Futures.onConflict(
                Futures.discard(
                    Futures.onConflict(s.tidy(swap), Reason.NO_NODE, () -> s.tidy(create))),
                Reason.NODE_EXISTS,
                Futures::done)
            .thenRun(() -> standing = node);
    writing = written;
    return written;
  }

  /** Only with the config's whole ACL: with a part of it, publishers would be shut out. */
  private CompletableFuture<Void> makeFolder(Scope s) {
    CompletableFuture<Void> made =
        Found.read(s, path, Query.Freshness.ANY)
            .thenCompose(
                found ->
                    found.current().isPresent() && found.acl().isWhole()
                        ? Publisher.upkeep(s, found.folderForReports())
                        : Futures.done());
    return Futures.recover(made, ConflictException.class, raced -> s.restart());
  }

  private CompletableFuture<?> change(Scope s, Verdict from) {
    return from.equals(wanted) ? s.next(changes) : Futures.done();
  }

  /** Lets a burst of changes pass, but not an endless one. */
  private CompletableFuture<Void> settle(Scope s, int pauses) {
    Verdict before = wanted;
    return s.pause(QUIET)
        .thenCompose(
            v ->
                pauses == 1 || Objects.equals(before, wanted)
                    ? Futures.done()
                    : settle(s, pauses - 1));
  }

  private void warn(DocentException cause) {
    if (!warned) {
      LOG.warn(
          "This subscriber gets the values of {}, but cannot report on them. If it may only read, have the config's owner call Config.letReadersReport(). {}",
          path,
          cause.getMessage());
    }
    warned = true;
  }

  private static CompletableFuture<Void> ifObstructed(
      CompletableFuture<Void> step, Function<DocentException, CompletableFuture<Void>> instead) {
    return step.exceptionallyCompose(
        error ->
            Futures.cause(error) instanceof DocentException obstacle
                    && (obstacle instanceof RefusedException
                        || obstacle instanceof ConflictException)
                ? instead.apply(obstacle)
                : failedFuture(error));
  }
}
