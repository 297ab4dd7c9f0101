package dev.docent.spring;

import dev.docent.core.DocentClient;
import dev.docent.core.Lease;
import dev.docent.leader.LeaderSelector;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationEventPublisherAware;
import org.springframework.context.SmartLifecycle;
import org.springframework.integration.leader.Candidate;
import org.springframework.integration.leader.Context;
import org.springframework.integration.leader.event.DefaultLeaderEventPublisher;

/**
 * Enters a Spring Integration {@link Candidate} in the election of its role, on the nodes of its
 * ZooKeeper {@code LeaderInitiator}, and publishes the granted and revoked events.
 *
 * <p>See {@link LeaderSelector} for guarantee, cost and failure. While the session lasts, the next
 * leader is granted only after the listeners of this one's revoked event have returned.
 */
public final class DocentLeaderInitiator implements SmartLifecycle, ApplicationEventPublisherAware {
  static final String DEFAULT_ROOT = "/spring-integration/leader";

  private static final Logger LOG = LoggerFactory.getLogger(DocentLeaderInitiator.class);

  private final DocentClient client;
  private final Candidate candidate;
  private final String path;
  private final Context context = new Leadership();
  private final DefaultLeaderEventPublisher events = new DefaultLeaderEventPublisher();
  private final AtomicReference<@Nullable LeaderSelector> selector = new AtomicReference<>();
  private volatile @Nullable Thread leading;

  public DocentLeaderInitiator(DocentClient client, Candidate candidate) {
    this(client, candidate, DEFAULT_ROOT);
  }

  public DocentLeaderInitiator(DocentClient client, Candidate candidate, String root) {
    this.client = client;
    this.candidate = candidate;
    this.path = PropertyReader.pathOf(PropertyReader.pathOf(root) + "/" + candidate.getRole());
  }

  public Context getContext() {
    return context;
  }

  /**
   * The lease of the present term, for its fencing token and guarded writes. Closing it does
   * nothing: call {@link Context#yield()}.
   */
  public Optional<Lease> leadership() {
    return Optional.ofNullable(selector.get())
        .flatMap(LeaderSelector::leadership)
        .map(BorrowedLease::new);
  }

  @Override
  public void setApplicationEventPublisher(ApplicationEventPublisher publisher) {
    events.setApplicationEventPublisher(publisher);
  }

  @Override
  public void start() {
    LeaderSelector fresh = new LeaderSelector(client, path, candidate.getId(), lease -> lead());
    if (selector.compareAndSet(null, fresh)) {
      fresh.start();
    }
  }

  @Override
  public void stop() {
    Optional.ofNullable(selector.getAndSet(null)).ifPresent(LeaderSelector::close);
    endOwnTerm();
  }

  @Override
  public boolean isRunning() {
    return selector.get() != null;
  }

  /** That of Spring Integration's own initiator. */
  @Override
  public int getPhase() {
    return Integer.MAX_VALUE - 1000;
  }

  private void lead() {
    Thread thread = Thread.currentThread();
    leading = thread;
    try {
      candidate.onGranted(context);
      publish(() -> events.publishOnGranted(this, context, candidate.getRole()));
      if (thread.equals(leading)) {
        new CountDownLatch(1).await();
      }
    } catch (InterruptedException termIsOver) {
      LOG.debug("The term at {} is over", path);
    } finally {
      leading = null;
      try {
        candidate.onRevoked(context);
      } finally {
        publish(() -> events.publishOnRevoked(this, context, candidate.getRole()));
      }
    }
  }

  /** A selector does not interrupt a task that has itself asked to stop. */
  private boolean endOwnTerm() {
    boolean own = Thread.currentThread().equals(leading);
    if (own) {
      leading = null;
    }
    return own;
  }

  private void publish(Runnable event) {
    try {
      event.run();
    } catch (RuntimeException e) {
      LOG.warn("A listener of the election at {} threw", path, e);
    }
  }

  private final class Leadership implements Context {
    @Override
    public boolean isLeader() {
      return leading != null && leadership().isPresent();
    }

    @Override
    public void yield() {
      if (!endOwnTerm()) {
        Optional.ofNullable(selector.get()).ifPresent(LeaderSelector::resignAsync);
      }
    }

    @Override
    public String getRole() {
      return candidate.getRole();
    }
  }
}
