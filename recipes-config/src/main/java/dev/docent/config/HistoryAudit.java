package dev.docent.config;

import static dev.docent.core.Transaction.ANY_VERSION;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.ConflictException.Reason;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Permissions;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * What a change of a config's ACL has left exposed in its history, since ZooKeeper passes no
 * permission down the tree.
 *
 * @param forgeable someone who cannot publish can add entries, so none is to be believed
 * @param forged nodes that are not as a publisher left them
 * @param tooOpen nodes that allow more than the config does, with their stats
 */
record HistoryAudit(boolean forgeable, List<String> forged, Map<String, Stat> tooOpen) {
  static final HistoryAudit CLEAN = new HistoryAudit(false, List.of(), Map.of());

  /** It costs a round trip, but only if the config's ACL has ever been set. */
  static CompletableFuture<HistoryAudit> of(
      Scope scope, Stat config, ConfigAcl acl, History history) {
    if (config.getAversion() == 0) {
      return completedFuture(CLEAN);
    }
    List<String> children = history.childPaths();
    return permissions(scope, history.path())
        .thenCombine(
            Futures.all(children.stream().map(child -> permissions(scope, child)).toList()),
            (folder, ofChildren) ->
                folder.map(found -> judge(config, acl, found, children, ofChildren)).orElse(CLEAN));
  }

  private static HistoryAudit judge(
      Stat config,
      ConfigAcl acl,
      Permissions folder,
      List<String> children,
      List<Optional<Permissions>> ofChildren) {
    boolean forgeable = acl.isForgeableUnder(folder.acl());
    HistoryAudit audit = new HistoryAudit(forgeable, new ArrayList<>(), new LinkedHashMap<>());
    // Whoever closed the folder may have added to it first, after the config was closed to them.
    boolean wasReset = folder.stat().getAversion() != 0;
    for (int i = 0; i < children.size(); i++) {
      Permissions child = ofChildren.get(i).orElse(null);
      if (child == null) {
        continue;
      }
      Stat stat = child.stat();
      boolean isEntry = !holdsReports(children.get(i));
      if (isEntry
          && (stat.getVersion() != 0 || (wasReset && stat.getCzxid() > config.getMzxid()))) {
        audit.forged.add(children.get(i));
      } else if ((isEntry ? acl : acl.lettingReadersReport()).isUndercutBy(child.acl())) {
        audit.tooOpen.put(children.get(i), stat);
      }
    }
    return audit;
  }

  private static boolean holdsReports(String path) {
    return ZPaths.name(path).equals(ConfigAccount.SUBSCRIBERS);
  }

  /** Empty if the node is gone, or closed to this client. */
  private static CompletableFuture<Optional<Permissions>> permissions(Scope scope, String path) {
    return unlessRefused(scope.permissions(path), Optional.empty());
  }

  boolean isClean() {
    return !forgeable && forged.isEmpty() && tooOpen.isEmpty();
  }

  boolean trusts(History.Entry entry) {
    return !forgeable && !forged.contains(entry.path());
  }

  /** Deletes what is forged, and gives the ACL to what is too open or else deletes that too. */
  CompletableFuture<?> mend(Scope scope, ConfigAcl acl) {
    List<CompletableFuture<Void>> changes = new ArrayList<>();
    forged.forEach(path -> changes.add(scope.removeSubtree(path)));
    tooOpen.forEach(
        (path, stat) ->
            changes.add(
                Futures.recover(
                    scope.setAcl(
                        path,
                        (holdsReports(path) ? acl.forReports(stat) : acl).forCopies(),
                        stat.getAversion()),
                    RefusedException.class,
                    noAdmin -> scope.removeSubtree(path))));
    return Futures.all(changes);
  }

  /** Gives the ACL to a history's folder and entries, as far as this client may. */
  static CompletableFuture<?> share(Scope scope, String folder, List<ACL> acl) {
    return unlessRefused(scope.children(folder), Optional.empty())
        .thenApply(found -> Listing.namesOf(found).stream().map(n -> ZPaths.child(folder, n)))
        .thenApply(entries -> Stream.concat(Stream.of(folder), entries))
        .thenCompose(paths -> Futures.all(paths.map(path -> give(scope, path, acl)).toList()));
  }

  private static CompletableFuture<Boolean> give(Scope scope, String path, List<ACL> acl) {
    ConfigAcl config = new ConfigAcl(acl, List.of());
    CompletableFuture<Optional<Permissions>> reports =
        holdsReports(path) ? permissions(scope, path) : completedFuture(Optional.empty());
    CompletableFuture<Boolean> given =
        reports
            .thenApply(found -> found.map(Permissions::stat).map(config::forReports).orElse(config))
            .thenCompose(due -> scope.setAcl(path, due.acl(), ANY_VERSION))
            .thenApply(v -> true);
    return unlessRefused(
        Futures.onConflict(given, Reason.NO_NODE, () -> completedFuture(false)), false);
  }

  /** Asks with a transaction that cannot commit: no node has both versions. */
  static CompletableFuture<Boolean> mayPublish(Scope scope, String config) {
    Transaction trial =
        new Transaction().set(config, new byte[0]).check(config, 0).check(config, 1);
    return unlessRefused(
        Futures.onConflict(
            scope.tidy(trial).thenApply(committed -> true),
            Reason.BAD_VERSION,
            () -> completedFuture(true)),
        false);
  }

  private static <T> CompletableFuture<T> unlessRefused(CompletableFuture<T> step, T otherwise) {
    return Futures.recover(step, RefusedException.class, refused -> completedFuture(otherwise));
  }
}
