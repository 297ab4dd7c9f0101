package dev.docent.core.recipe.parts;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.docent.core.Lease;
import dev.docent.core.LeaseGuard;
import dev.docent.core.LeaseLostException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.ForwardingLease;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Grant;
import dev.docent.core.recipe.Recipes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * What a lock holds: its standing grants, and the handles that each thread has on them. A grant is
 * released with its last handle. Locks on different paths may share one, and then keep no state of
 * their own. Safe on any thread; nothing waits while holding the monitor.
 */
public final class Holdings {
  private record Owner(Object caller, String path) {}

  private final Recipes recipes;
  private final boolean reentrant;
  private final Map<Owner, Deque<Entry>> byOwner = new LinkedHashMap<>();
  private final SetMultimap<String, Grant> standing = LinkedHashMultimap.create();
  private final Map<Grant, Holdings> wholes = new HashMap<>();

  private Holdings(Recipes recipes, boolean reentrant) {
    this.recipes = recipes;
    this.reentrant = reentrant;
  }

  /** A thread may enter its grant again, and only that thread can release it. */
  public static Holdings reentrant(Recipes recipes) {
    return new Holdings(recipes, true);
  }

  /** Each entry needs a grant of its own, and any thread can release it. */
  public static Holdings nonReentrant(Recipes recipes) {
    return new Holdings(recipes, false);
  }

  /** On the loop. */
  synchronized void add(String path, Grant grant) {
    standing.put(path, grant);
    grant.onEnd(how -> remove(path, grant));
  }

  synchronized List<Grant> standing(String path) {
    return List.copyOf(standing.get(path));
  }

  synchronized Lease enter(String path, Grant grant) {
    Entry entry = new Entry(grant, callerOn(path));
    byOwner.computeIfAbsent(entry.owner, owner -> new ArrayDeque<>()).add(entry);
    return entry;
  }

  /** Another handle on the calling thread's grant, if it has one. */
  synchronized Optional<Lease> reenter(String path) {
    Deque<Entry> entries = byOwner.get(callerOn(path));
    if (entries == null || !reentrant) {
      return Optional.empty();
    }
    Grant grant = entries.getLast().held;
    if (!grant.isValid()) {
      throw grant.lostError();
    }
    return Optional.of(enter(path, grant));
  }

  synchronized Optional<Lease> latest(String path) {
    return Optional.ofNullable(byOwner.get(callerOn(path))).map(Deque::getLast);
  }

  /** Notes that a standing grant serves a lock over several paths. On the loop. */
  synchronized void markAsPartOf(Holdings whole, Grant grant) {
    wholes.put(grant, whole);
    grant.onEnd(how -> forgetWhole(grant));
  }

  synchronized boolean callerHoldsThroughWhole(String path) {
    return standing.get(path).stream()
        .map(wholes::get)
        .anyMatch(whole -> whole != null && whole.hasEntryOfCaller());
  }

  /**
   * The entry that a release by the calling thread means. Its own comes first, then the oldest, so
   * that the late release of a lost lease does not free its successor's.
   */
  synchronized Optional<Lease> toRelease(String path) {
    Optional<Lease> own = latest(path);
    if (own.isPresent() || reentrant) {
      return own;
    }
    return byOwner.values().stream()
        .map(Deque::getFirst)
        .filter(entry -> entry.owner.path.equals(path))
        .findFirst()
        .map(entry -> entry);
  }

  /** The standing grant behind a lease that was handed out for the path. */
  synchronized Grant grantOf(String path, Lease lease) {
    Optional<Grant> ours =
        ForwardingLease.grantBehind(lease).filter(grant -> standing.containsEntry(path, grant));
    // Asked second: a grant turns invalid before it stops standing.
    if (!lease.isValid()) {
      throw new LeaseLostException(lease + " was lost or closed. Acquire again.");
    }
    checkArgument(ours.isPresent(), "%s did not come from this lock on %s", lease, path);
    return ours.get();
  }

  private synchronized boolean hasEntryOfCaller() {
    return byOwner.keySet().stream().anyMatch(owner -> owner.caller.equals(recipes.caller()));
  }

  private synchronized void forgetWhole(Grant grant) {
    wholes.remove(grant);
  }

  private synchronized void remove(String path, Grant grant) {
    standing.remove(path, grant);
  }

  /** Returns whether that was its grant's last entry. */
  private synchronized boolean exit(Entry entry) {
    Deque<Entry> entries = byOwner.get(entry.owner);
    if (entries == null || !entries.removeLastOccurrence(entry)) {
      return false;
    }
    if (entries.isEmpty()) {
      byOwner.remove(entry.owner);
    }
    return entries.isEmpty() || !reentrant;
  }

  private Owner callerOn(String path) {
    return new Owner(recipes.caller(), path);
  }

  private final class Entry extends ForwardingLease {
    final Grant held;
    final Owner owner;
    final CompletableFuture<Boolean> closedWhileValid = new CompletableFuture<>();

    Entry(Grant grant, Owner owner) {
      super(grant);
      this.held = grant;
      this.owner = owner;
    }

    @Override
    public boolean isValid() {
      return !closedWhileValid.isDone() && held.isValid();
    }

    @Override
    public CompletionStage<Void> whenLost() {
      if (closedWhileValid.getNow(false)) {
        return CompletableFuture.failedFuture(new CancellationException());
      }
      CompletableFuture<Void> lost = held.whenLost().toCompletableFuture();
      closedWhileValid.thenAccept(
          valid -> {
            if (valid) {
              lost.cancel(false);
            }
          });
      return lost;
    }

    @Override
    public List<String> commit(Transaction transaction) throws InterruptedException {
      if (closedWhileValid.isDone()) {
        throw closedError();
      }
      return held.commit(transaction);
    }

    @Override
    public CompletableFuture<List<String>> commitAsync(Transaction transaction) {
      return closedWhileValid.isDone()
          ? CompletableFuture.failedFuture(closedError())
          : held.commitAsync(transaction);
    }

    @Override
    public LeaseGuard exportGuard() {
      if (closedWhileValid.isDone()) {
        throw closedError();
      }
      return held.exportGuard();
    }

    @Override
    public void close() {
      if (leave()) {
        held.close();
      }
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
      return leave() ? held.closeAsync() : Futures.done();
    }

    private boolean leave() {
      return closedWhileValid.complete(held.isValid()) && exit(this);
    }

    private LeaseLostException closedError() {
      return new LeaseLostException(held + " was closed. Acquire again before writing.");
    }
  }
}
