package dev.docent.core.internal.write;

import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.zookeeper.CreateMode;
import org.jspecify.annotations.Nullable;

/**
 * A transaction as it is sent: the caller's steps, creates for the parents that turn out to be
 * missing, and deletes for {@link Keepers keepers} that are in the way. Being part of the
 * transaction, those commit or fail with it.
 */
final class Draft {
  private static final int PARENT = -1;
  private static final int KEEPER = -2;

  private final List<Transaction.Step> steps;

  /** For each step, its index in the caller's transaction. */
  private final List<Integer> origins = new ArrayList<>();

  /** For a create-or-set: whichever of the two is not the last step at present. */
  Transaction.@Nullable Step alternative;

  Draft(Transaction transaction) {
    steps = new ArrayList<>(transaction.steps());
    for (int i = 0; i < steps.size(); i++) {
      origins.add(i);
    }
  }

  List<Transaction.Step> steps() {
    return steps;
  }

  String lastPath() {
    return steps.get(steps.size() - 1).path();
  }

  /** The lasting nodes that it creates, but for containers that nobody asked for by name. */
  void forEachChosen(Consumer<String> action) {
    for (int i = 0; i < steps.size(); i++) {
      if (steps.get(i) instanceof Transaction.Create create) {
        CreateMode mode = create.options().mode();
        if (!mode.isEphemeral()
            && !mode.isSequential()
            && !(mode.isContainer() && origins.get(i) == PARENT)) {
          action.accept(create.path());
        }
      }
    }
  }

  /** Changes the steps so that they may get past a conflict, and returns whether it could. */
  boolean amend(Reason reason, int failed) {
    if (reason == Reason.NOT_EMPTY) {
      return deleteKeeperBefore(failed);
    }
    if (reason == Reason.NODE_EXISTS && origins.get(failed) == PARENT) {
      steps.remove(failed);
      origins.remove(failed);
      return true;
    }
    if (alternative != null && (reason == Reason.NO_NODE || reason == Reason.NODE_EXISTS)) {
      alternative = steps.set(failed, alternative);
      return true;
    }
    if (reason != Reason.NO_PARENT || !(steps.get(failed) instanceof Transaction.Create create)) {
      return false;
    }
    CreateMode kind = create.options().parents();
    String parent = ZPaths.parent(create.path());
    if (kind == null || parent.equals(ZPaths.ROOT)) {
      return false;
    }
    NodeOptions options = new NodeOptions(kind, null, null, kind);
    steps.add(failed, new Transaction.Create(parent, new byte[0], options));
    origins.add(failed, PARENT);
    return true;
  }

  private boolean deleteKeeperBefore(int delete) {
    if (origins.get(delete) == KEEPER || (delete > 0 && origins.get(delete - 1) == KEEPER)) {
      return false;
    }
    // The check comes first, since a delete without permission fails even if there is no keeper.
    String keeper = Keepers.pathUnder(steps.get(delete).path());
    steps.addAll(delete, new Transaction().check(keeper).delete(keeper).steps());
    origins.addAll(delete, List.of(KEEPER, KEEPER));
    return true;
  }

  /** The conflict as the caller numbers steps. An added step counts as the one that needed it. */
  ConflictException forCaller(ConflictException conflict, int failed) {
    int step = failed;
    while (origins.get(step) < 0) {
      step++;
    }
    return origins.get(failed) == KEEPER
        ? new ConflictException(Reason.NOT_EMPTY, steps.get(step).path(), origins.get(step))
        : new ConflictException(conflict.reason(), conflict.path(), origins.get(step));
  }

  Committed forCaller(Committed committed) {
    return new Committed(
        IntStream.range(0, steps.size())
            .filter(step -> origins.get(step) >= 0)
            .mapToObj(committed.results()::get)
            .toList());
  }

  /** Whether a step names that path, one of its ancestors or one of its descendants. */
  boolean touches(String path) {
    return steps.stream()
        .anyMatch(step -> ZPaths.isWithin(step.path(), path) || ZPaths.isWithin(path, step.path()));
  }
}
