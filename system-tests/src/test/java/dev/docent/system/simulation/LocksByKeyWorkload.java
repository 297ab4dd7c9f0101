package dev.docent.system.simulation;

import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.LocksByKey;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Actors lock a few keys, whose nodes come and go with their holders. They also ask for several at
 * once, so that entries, listings and releases share requests.
 */
final class LocksByKeyWorkload extends LockWorkload {
  LocksByKeyWorkload(Run run) {
    super(run);
  }

  @Override
  Step open(Actor actor) {
    LocksByKey locks = new LocksByKey(actor.client, "/keys");
    Step lockOne = () -> lock(actor, locks, run.anyOf("a", "a", "b/c"));
    Step lockAny = () -> lock(actor, locks, run.anyOf("a", "b/c", "d", "e", "f"));
    return actor.oneOf(
        lockOne,
        lockOne,
        () ->
            CompletableFuture.allOf(
                Stream.generate(lockAny::take).limit(5).toArray(CompletableFuture<?>[]::new)));
  }

  private CompletableFuture<?> lock(Actor actor, LocksByKey locks, String key) {
    String path = locks.pathOf(key);
    return useLock(
        actor,
        random.nextInt(3) == 0 ? new InterProcessMutex(actor.client, path) : locks.forKey(key),
        path,
        true);
  }
}
