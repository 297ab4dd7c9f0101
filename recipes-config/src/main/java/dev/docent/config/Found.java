package dev.docent.config;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Node;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.NodeId;
import dev.docent.core.recipe.Permissions;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.Seen;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A config as one look found it. Reads that turn out not to agree with it restart the scope. */
record Found(
    Scope scope, String path, Seen seen, History history, ConfigAcl acl, HistoryAudit audit) {
  /** As of a moment after this call began, and audited. */
  static CompletableFuture<Found> latest(Scope scope, String path) {
    return read(scope, path, Query.Freshness.LATEST).thenCompose(Found::audited);
  }

  /** One round trip. No query can hold an ACL, so that is read behind the rest. */
  static CompletableFuture<Found> read(Scope scope, String path, Query.Freshness freshness) {
    String folder = History.pathOf(path);
    Query all = Query.data(List.of(path, folder)).and(Query.children(folder));
    CompletableFuture<Seen> reading = scope.read(new Query(all.parts(), freshness, true));
    CompletableFuture<Optional<Permissions>> behind = scope.permissions(path);
    return reading.thenCompose(seen -> behind.thenCompose(acl -> of(scope, path, seen, acl)));
  }

  private static CompletableFuture<Found> of(
      Scope scope, String path, Seen seen, Optional<Permissions> permissions) {
    if (!seen.stat(path).map(NodeId::of).equals(permissions.map(p -> NodeId.of(p.stat())))) {
      return scope.restart();
    }
    String folder = History.pathOf(path);
    int version = seen.node(path).map(Node::version).orElse(0);
    History history = new History(path, version, seen.node(folder), seen.children(folder));
    ConfigAcl acl = ConfigAcl.of(scope.recipes(), path, permissions);
    return completedFuture(new Found(scope, path, seen, history, acl, HistoryAudit.CLEAN));
  }

  Optional<StoredValue> current() {
    return seen.node(path).map(StoredValue::of);
  }

  boolean isOf(Node node) {
    return seen.stat(path).filter(stat -> NodeId.same(stat, node.stat())).isPresent();
  }

  CompletableFuture<Found> audited() {
    return seen.stat(path)
        .map(stat -> HistoryAudit.of(scope, stat, acl, history))
        .orElseGet(() -> completedFuture(audit))
        .thenApply(result -> new Found(scope, path, seen, history, acl, result));
  }

  /** The publishers of the versions, as far as they are recorded and to be believed. */
  Map<Integer, String> publishers() {
    return audit.forgeable() ? Map.of() : history.publishers();
  }

  /** Creates what is missing of the folder for reports, unless the value has changed. */
  Transaction folderForReports() {
    String folder = ReportName.folderOf(path);
    Transaction steps =
        new Transaction()
            .check(path, current().orElseThrow().version())
            .addAll(history.store(history.header(), acl.copyOptions()));
    return history.childPaths().contains(folder)
        ? steps
        : steps.create(folder, new byte[0], acl.copyOptions());
  }

  /** The current version and those kept before it, newest first. */
  CompletableFuture<List<StoredValue>> versions() {
    Node latest = seen.node(path).orElse(null);
    if (latest == null) {
      return completedFuture(List.of());
    }
    var fetched = Futures.all(trustedBefore(latest.version()).stream().map(this::fetch).toList());
    return scope
        .stat(path)
        .thenCompose(
            after ->
                fetched.thenCompose(
                    earlier -> {
                      List<StoredValue> all = new ArrayList<>(List.of(StoredValue.of(latest)));
                      earlier.forEach(entry -> entry.ifPresent(all::add));
                      boolean sameNode =
                          after.isPresent() && NodeId.same(after.get(), latest.stat());
                      // An entry that is missing may have been pruned by a later publish.
                      return sameNode
                              && (all.size() > earlier.size()
                                  || after.get().getVersion() == latest.version())
                          ? completedFuture(all)
                          : scope.restart();
                    }));
  }

  /** The version just before that one, if it is kept. */
  CompletableFuture<Optional<StoredValue>> predecessorOf(int version) {
    return trustedBefore(version).stream()
        .findFirst()
        .filter(entry -> entry.version() == version - 1)
        .map(this::fetch)
        .orElseGet(() -> completedFuture(Optional.empty()));
  }

  private List<History.Entry> trustedBefore(int version) {
    return history.before(version).stream().filter(audit::trusts).toList();
  }

  /** Publishers never change an entry, so one that was changed is no record. */
  private CompletableFuture<Optional<StoredValue>> fetch(History.Entry entry) {
    long lineage = current().orElseThrow().lineage();
    return scope
        .get(entry.path())
        .thenApply(found -> found.filter(c -> c.version() == 0).map(c -> entry.read(lineage, c)));
  }
}
