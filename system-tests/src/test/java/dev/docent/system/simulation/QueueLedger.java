package dev.docent.system.simulation;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.docent.core.Node;
import dev.docent.core.TreeChange;
import dev.docent.queue.Claim;
import dev.docent.simulation.Commit;
import dev.docent.simulation.Fault;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A queue as the committed log shows it. An item is stored once and within the capacity, leaves
 * only by its holder's acknowledgement or an operator's discard, and is first claimed in the order
 * of its lane.
 */
final class QueueLedger {
  static final String PATH = "/q";

  private static final Pattern ITEM =
      Pattern.compile("/q/(items|dead)(?:/.*)?/seg-\\d+-(\\w+)/item-0*(\\d+)");
  private static final Pattern CLAIM = Pattern.compile("/q/claims/(\\w+-\\d+)-\\d+");
  private static final Pattern DUE = Pattern.compile("at-(\\d+)/seg-");

  /**
   * @param key names it in its claims' names
   * @param since when it arrived or last came back
   */
  record Item(String path, String key, String value, long since) {
    long dueMillis() {
      Matcher due = DUE.matcher(path);
      return due.find() ? Long.parseLong(due.group(1)) : 0;
    }

    boolean isDead() {
      return path.startsWith(PATH + "/dead");
    }

    String lane() {
      return path.substring(0, path.indexOf("/seg-"));
    }
  }

  final Writes puts;
  final Writes acknowledgements;

  private final Run run;
  private final Wreckage wreckage;
  private final int capacity;
  private final boolean strict;
  private final SortedMap<String, Item> items = new TreeMap<>();
  private final Map<String, String> pathsByKey = new HashMap<>();
  private final Multiset<String> claimed = HashMultiset.create();
  private final Multiset<String> claimsMade = HashMultiset.create();
  private final Map<String, List<Item>> passed = new HashMap<>();
  private final Set<String> meantToLeave = new HashSet<>();
  private final Set<String> doomed = new HashSet<>();
  private Consumer<Item> onStored = item -> {};

  QueueLedger(Run run, Wreckage wreckage, int capacity, boolean strict) {
    this.run = run;
    this.wreckage = wreckage;
    this.capacity = capacity;
    this.strict = strict;
    puts = new Writes(run);
    acknowledgements = new Writes(run);
    run.sim.tree().onCommit(this::onCommit);
  }

  static String nameOf(Claim<String> claim) {
    return claim.item() + "@" + claim.token();
  }

  void onStored(Consumer<Item> listener) {
    onStored = listener;
  }

  /** What takes up room. */
  int stored() {
    return items.size();
  }

  List<Item> live() {
    return items.values().stream().filter(item -> !item.isDead()).toList();
  }

  /** What a take could get, in the queue's order, once it is due. */
  List<Item> unclaimed() {
    return live().stream().filter(item -> !claimed.contains(item.key)).toList();
  }

  /** The unclaimed items that were ahead of a claim's when it was made. */
  List<Item> passedBy(Claim<String> claim) {
    return passed.getOrDefault(nameOf(claim), List.of());
  }

  int claimsMadeOn(String value) {
    return claimsMade.count(value);
  }

  void expectAcknowledgement(Claim<String> claim) {
    meantToLeave.add(nameOf(claim));
  }

  /** Refuses once a holder means to acknowledge it, since the log does not show who removed it. */
  boolean expectDiscard(String value) {
    if (meantToLeave.stream().noneMatch(claim -> claim.startsWith(value + "@"))) {
      doomed.add(value);
    }
    return isDoomed(value);
  }

  boolean isDoomed(String value) {
    return doomed.contains(value);
  }

  private void onCommit(Commit commit) {
    List<Item> added = new ArrayList<>();
    List<Item> removed = new ArrayList<>();
    List<String> newClaims = new ArrayList<>();
    Map<String, Long> endedClaims = new HashMap<>();
    for (TreeChange change : commit.changes()) {
      Node node = change.node();
      boolean gone = change instanceof TreeChange.Removed;
      Matcher claim = CLAIM.matcher(node.path());
      if (node.stat().getEphemeralOwner() != 0 && claim.matches()) {
        String key = claim.group(1);
        if (gone) {
          claimed.remove(key);
          endedClaims.put(key, node.stat().getCzxid());
          items.computeIfPresent(
              pathsByKey.getOrDefault(key, ""),
              (path, item) -> new Item(path, key, item.value, run.now()));
        } else if (change instanceof TreeChange.Added) {
          claimed.add(key);
          newClaims.add(key);
        }
      } else if (gone) {
        Optional.ofNullable(items.remove(node.path())).ifPresent(removed::add);
      } else if ((change instanceof TreeChange.Added || commit.isForced())
          && node.stat().getDataLength() > 0) {
        add(node).ifPresent(added::add);
      }
    }
    if (!commit.isForced()) {
      checkMoves(added, removed, endedClaims);
      newClaims.forEach(key -> checkClaim(key, commit.zxid()));
    }
  }

  private Optional<Item> add(Node node) {
    Matcher path = ITEM.matcher(node.path());
    if (!path.matches()) {
      return Optional.empty();
    }
    String value = node.text().substring(node.text().indexOf('\n') + 1);
    Item item = new Item(node.path(), path.group(2) + "-" + path.group(3), value, run.now());
    items.put(item.path, item);
    pathsByKey.put(item.key, item.path);
    return Optional.of(item);
  }

  private void checkMoves(List<Item> added, List<Item> removed, Map<String, Long> endedClaims) {
    for (Item item : added) {
      if (removed.stream().noneMatch(old -> old.value.equals(item.value))) {
        puts.landed(item.value);
        onStored.accept(item);
        check(stored() <= capacity, () -> item.value + " was stored beyond the capacity");
      }
    }
    for (Item item : removed) {
      // After a restore, the id that an operator saw may name another item.
      boolean mistaken = !doomed.isEmpty() && run.wasRestoredSince(0);
      if (!isDoomed(item.value)
          && added.stream().noneMatch(moved -> moved.value.equals(item.value))) {
        String claim = item.value + "@" + endedClaims.get(item.key);
        acknowledgements.landed(claim);
        check(
            meantToLeave.contains(claim) || mistaken || run.hasSuffered(Fault.RECREATED_NODE),
            () -> item.value + " left without its holder's acknowledgement");
      }
    }
  }

  private void checkClaim(String key, long token) {
    check(claimed.count(key) == 1, () -> key + " has two claims");
    check(
        !strict || claimed.size() == 1 || run.hasBeenMeddledWith(),
        () -> "a strict queue has the claims " + claimed);
    Item item = items.get(pathsByKey.getOrDefault(key, ""));
    if (item != null) {
      List<Item> ahead =
          unclaimed().stream().takeWhile(other -> other.path.compareTo(item.path) < 0).toList();
      for (Item other : ahead) {
        check(
            claimsMade.contains(other.value) || !other.lane().equals(item.lane()),
            () -> "%s was claimed before %s".formatted(item, other));
      }
      passed.put(item.value + "@" + token, ahead);
      claimsMade.add(item.value);
    }
  }

  private void check(boolean holds, Supplier<String> complaint) {
    run.check(holds || wreckage.since(run.now()), complaint);
  }
}
