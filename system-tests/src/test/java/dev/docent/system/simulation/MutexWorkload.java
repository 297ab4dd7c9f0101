package dev.docent.system.simulation;

import dev.docent.core.InterProcessLock;
import dev.docent.lock.InterProcessMutex;
import dev.docent.lock.InterProcessSemaphoreMutex;

/** Actors compete for one mutex, of either kind. In some runs they break it too. */
final class MutexWorkload extends LockWorkload {
  private static final String PATH = "/locks/m";

  private final boolean ofSemaphore = random.nextInt(4) == 0;
  private final boolean withBreaker = random.nextInt(4) == 0;

  MutexWorkload(Run run) {
    super(run);
  }

  @Override
  Step open(Actor actor) {
    InterProcessLock mutex =
        ofSemaphore
            ? new InterProcessSemaphoreMutex(actor.client, PATH)
            : new InterProcessMutex(actor.client, PATH);
    Step use = () -> useLock(actor, mutex, PATH, true);
    return withBreaker && mutex instanceof InterProcessMutex plain
        ? actor.oneOf(use, () -> breakLock(actor, PATH, plain.contendersAsync()))
        : use;
  }
}
