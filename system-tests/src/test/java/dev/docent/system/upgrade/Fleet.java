package dev.docent.system.upgrade;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;

/** What members of two versions share outside ZooKeeper, to keep in step and compare notes. */
public final class Fleet {
  public static final int SIZE = 4;

  public final String connectString;
  public final AtomicInteger inside = new AtomicInteger();
  public final List<Long> record = new CopyOnWriteArrayList<>();
  private final CyclicBarrier step = new CyclicBarrier(SIZE);

  Fleet(String connectString) {
    this.connectString = connectString;
  }

  /** Returns when every member has called it. */
  public void together() throws Exception {
    step.await(60, SECONDS);
  }
}
