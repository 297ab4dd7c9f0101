package dev.docent.membership;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.Subscription;
import dev.docent.core.WatchListener;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Recipes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The members of a group, kept up to date, without joining it. Curator's members are seen too.
 *
 * <p><b>Guarantee:</b> it ends up showing the group as it is, and reports each member's changes in
 * order. Two views may differ for a moment, so do not use one to decide who owns what: take a
 * lease.
 *
 * <p><b>Cost:</b> reading is local. A join costs one read, and in a group of under 50 a listing.
 *
 * <p><b>Failure:</b> during an outage the last members stay, and {@link #isStale()} is true.
 */
public final class GroupView implements AutoCloseable {
  private final Roster<Member, Map<String, Member>> roster;

  GroupView(Recipes recipes, String path) {
    roster =
        new Roster<>(
            recipes,
            path,
            node -> Optional.of(new Member(node)),
            all -> Maps.uniqueIndex(all, Member::id));
  }

  /** Returns once the group, which need not exist, is loaded. */
  public static GroupView watch(DocentClient client, String path) throws InterruptedException {
    return new GroupView(client.recipes(), path).open().await();
  }

  /** Loads the group and {@linkplain #subscribe subscribes} the listener. */
  public static GroupView watch(
      DocentClient client, String path, WatchListener<MembershipChange<Member>> listener)
      throws InterruptedException {
    requireNonNull(listener);
    GroupView view = watch(client, path);
    view.subscribe(listener);
    return view;
  }

  public static CompletableFuture<GroupView> watchAsync(DocentClient client, String path) {
    return new GroupView(client.recipes(), path).open().async();
  }

  /** The members by id, in the order of their ids. The map never changes. */
  public Map<String, Member> members() {
    return roster.view();
  }

  /**
   * Whether it may differ from the tree: the client is cut off or catching up, or there are {@link
   * #problems()}.
   */
  public boolean isStale() {
    return roster.isStale();
  }

  /** An error for each node that cannot be read at present, and so is missing or out of date. */
  public List<DocentException> problems() {
    return roster.problems();
  }

  /** Reports each present member as joined, and then each change. */
  public Subscription subscribe(WatchListener<MembershipChange<Member>> listener) {
    return roster.subscribe(listener);
  }

  /** Waits until a view that has caught up shows at least that many; empty if none does in time. */
  public Optional<Map<String, Member>> awaitMembers(int count, Duration timeout)
      throws InterruptedException {
    return roster.atLeast(count, Map::size).optionalWithin(timeout).await();
  }

  public CompletableFuture<Map<String, Member>> awaitMembersAsync(int count) {
    return roster.atLeast(count, Map::size).withoutDeadline().async();
  }

  /** Stops following. The last members can still be read. */
  @Override
  public void close() {
    roster.close();
  }

  Operation<GroupView> open() {
    return roster.open(this);
  }
}
