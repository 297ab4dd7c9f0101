package dev.docent.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.docent.core.Lease;
import dev.docent.lock.InterProcessMutex;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A lock from a {@link DocentLockRegistry}: an {@link InterProcessMutex} as the JDK's interface.
 */
public final class DocentLock implements Lock {
  private final InterProcessMutex mutex;
  private final Lock view;

  DocentLock(InterProcessMutex mutex) {
    this.mutex = mutex;
    this.view = mutex.asLock();
  }

  /** The calling thread's lease, for its fencing token and guarded writes. */
  public Optional<Lease> lease() {
    return mutex.currentLease();
  }

  @Override
  public void lock() {
    view.lock();
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    view.lockInterruptibly();
  }

  /** Waits for up to a second, as Spring Integration's ZooKeeper lock does. */
  @Override
  public boolean tryLock() {
    try {
      return tryLock(1, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    return view.tryLock(time, unit);
  }

  @Override
  public void unlock() {
    view.unlock();
  }

  @Override
  public Condition newCondition() {
    return view.newCondition();
  }

  @Override
  public String toString() {
    return mutex.toString();
  }
}
