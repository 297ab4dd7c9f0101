package dev.docent.spring;

import static com.google.common.base.Preconditions.checkArgument;

import dev.docent.core.DocentClient;
import dev.docent.lock.LocksByKey;
import org.springframework.integration.support.locks.ExpirableLockRegistry;

/**
 * Spring Integration's lock registry, on the nodes of its {@code ZookeeperLockRegistry}. A thread
 * can re-enter or release through any lock that it obtains for the same key.
 *
 * <p>See {@link LocksByKey} for guarantee, cost and failure.
 */
public final class DocentLockRegistry implements ExpirableLockRegistry<DocentLock> {
  static final String DEFAULT_ROOT = "/SpringIntegration-LockRegistry";

  private final LocksByKey locks;

  public DocentLockRegistry(DocentClient client) {
    this(client, DEFAULT_ROOT);
  }

  public DocentLockRegistry(DocentClient client, String root) {
    locks = LocksByKey.withRawKeys(client, PropertyReader.pathOf(root));
  }

  /**
   * @param key a string, which is appended to the root as it is
   */
  @Override
  public DocentLock obtain(Object key) {
    checkArgument(key instanceof String, "A lock's key must be a String, not %s", key);
    return new DocentLock(locks.forKey((String) key));
  }

  /** Does nothing: a key takes no memory unless it is held or awaited. */
  @Override
  public void expireUnusedOlderThan(long age) {}
}
