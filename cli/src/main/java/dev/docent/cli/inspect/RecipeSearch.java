package dev.docent.cli.inspect;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import dev.docent.config.ConfigAccount;
import dev.docent.config.TopicAccount;
import dev.docent.core.DocentClient;
import dev.docent.core.LineAccount;
import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.lock.SemaphoreAccount;
import dev.docent.queue.QueueAccount;
import dev.docent.shard.ShardAccount;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.zookeeper.data.Stat;

/**
 * Looks for recipes under a path. ZooKeeper has no index, so this walks, but only so far and so
 * often that a vast tree costs its members no more than a modest one. It reads no data.
 */
public final class RecipeSearch {
  private static final int REQUESTS_PER_ROUND = 500;
  private static final int MILLIS_PER_REQUEST = 10;
  private static final int NAMES_PER_REQUEST = 20;

  /**
   * What a search found.
   *
   * @param paths the nodes that may be recipes, or parts of them
   * @param lines those with contenders or permits as children
   * @param complete false if it stopped before it had seen every node
   * @param readable false if it passed over nodes that this user may not read
   */
  public record Result(Set<String> paths, Set<String> lines, boolean complete, boolean readable) {}

  private record Parent(String path, int children) {
    int listingCost() {
      return 1 + children / NAMES_PER_REQUEST;
    }
  }

  private final DocentClient client;
  private final String top;
  private final int maxRequests;
  private final Stopwatch sinceLast = Stopwatch.createStarted();
  private Result last = new Result(Set.of(), Set.of(), false, true);
  private final Set<String> lines = new HashSet<>();
  private volatile boolean refused;
  private int requests;

  public RecipeSearch(DocentClient client, String top, int maxRequests) {
    this.maxRequests = maxRequests;
    this.client = client;
    this.top = top;
  }

  public synchronized Result latest() throws InterruptedException {
    if (sinceLast.elapsed().toMillis() >= (long) requests * MILLIS_PER_REQUEST) {
      requests = 0;
      refused = false;
      lines.clear();
      sinceLast.reset().start();
      last = search();
    }
    return last;
  }

  /** Small parents first, so that one huge folder cannot use up the search. */
  private Result search() throws InterruptedException {
    Set<String> found = new HashSet<>();
    Queue<Parent> parents =
        new PriorityQueue<>(Comparator.comparingInt(Parent::children).thenComparing(Parent::path));
    lookUp(List.of(top), parents, new HashSet<>());
    boolean complete = true;
    while (!parents.isEmpty() && requests + parents.element().listingCost() < maxRequests) {
      List<String> round = new ArrayList<>();
      int names = 0;
      do {
        Parent parent = parents.remove();
        round.add(parent.path);
        names += parent.children;
        requests += parent.listingCost();
      } while (!parents.isEmpty() && names + parents.element().children < REQUESTS_PER_ROUND);
      List<String> children = list(round, found);
      int affordable = Math.max(0, maxRequests - requests);
      complete &= children.size() <= affordable;
      lookUp(children.stream().sorted().limit(affordable).toList(), parents, found);
    }
    return new Result(found, Set.copyOf(lines), complete && parents.isEmpty(), !refused);
  }

  /** Returns the children that are worth a look. */
  private List<String> list(List<String> parents, Set<String> found) throws InterruptedException {
    List<Optional<Listing>> listings = each(parents, Scope::children);
    List<String> children = new ArrayList<>();
    for (int i = 0; i < parents.size(); i++) {
      String parent = parents.get(i);
      List<String> names = Listing.namesOf(listings.get(i));
      if (names.stream().anyMatch(Inspection::isSign)) {
        found.add(parent);
      }
      if (names.stream()
          .anyMatch(n -> LineAccount.isContender(n) || SemaphoreAccount.isPermit(n))) {
        lines.add(parent);
      }
      if (!names.contains(QueueAccount.HEADER)
          && !names.contains(TopicAccount.HEADER)
          && !names.containsAll(ShardAccount.CHILDREN_IN_USE)) {
        names.stream()
            .filter(name -> !LineAccount.isContender(name) && !name.equals(ConfigAccount.HISTORY))
            .forEach(name -> children.add(ZPaths.child(parent, name)));
      }
    }
    return children;
  }

  private void lookUp(List<String> paths, Queue<Parent> parents, Set<String> found)
      throws InterruptedException {
    requests += paths.size();
    for (List<String> some : Lists.partition(paths, REQUESTS_PER_ROUND)) {
      List<Optional<Stat>> stats = each(some, Scope::stat);
      for (int i = 0; i < some.size(); i++) {
        Stat stat = stats.get(i).orElseGet(Stat::new);
        if (stat.getEphemeralOwner() != 0) {
          found.add(ZPaths.parent(some.get(i)));
        } else if (stat.getNumChildren() > 0) {
          parents.add(new Parent(some.get(i), stat.getNumChildren()));
        }
      }
    }
  }

  /** What this user may not read counts as missing. */
  private <T> List<Optional<T>> each(
      List<String> paths, BiFunction<Scope, String, CompletableFuture<Optional<T>>> request)
      throws InterruptedException {
    return client
        .recipes()
        .operation(
            "search under " + top,
            s ->
                Futures.all(
                    paths.stream()
                        .map(
                            path ->
                                Futures.recover(
                                    request.apply(s, path),
                                    RefusedException.class,
                                    closed -> passOver()))
                        .toList()))
        .await();
  }

  private <T> CompletableFuture<Optional<T>> passOver() {
    refused = true;
    return completedFuture(Optional.empty());
  }
}
