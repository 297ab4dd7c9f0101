package dev.docent.core.internal.runtime;

import dev.docent.core.internal.runtime.Driver.Ending;
import dev.docent.core.internal.runtime.Driver.SessionKey;
import dev.docent.core.internal.settings.Settings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.proto.RequestHeader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One instance of ZooKeeper's client, used for a single connection. Left to reconnect by itself, it
 * would sleep for up to a second first, spend a third of the session on a silent member, and log a
 * stack trace for every attempt.
 */
final class OfficialConnection implements Watcher, HostProvider {
  private static final Logger LOG = LoggerFactory.getLogger(OfficialConnection.class);

  private final InetSocketAddress member;
  private final Driver.Listener listener;
  private final Executor background;

  /** Completes once the client has its credentials, so that no request goes ahead of them. */
  private final CompletableFuture<Client> opened = new CompletableFuture<>();

  private boolean dialled;
  private volatile boolean hungUp;

  OfficialConnection(InetSocketAddress member, Driver.Listener listener, Executor background) {
    this.member = member;
    this.listener = listener;
    this.background = background;
  }

  /** May block: the client's classes look the local host up as they load. */
  void open(Settings settings, Duration timeout, @Nullable SessionKey resume) {
    try {
      IdentityGate gate = new IdentityGate(settings, this);
      Client client = new Client(settings, (int) timeout.toMillis(), unlessHungUp(gate), resume);
      settings.credentials().forEach(c -> client.addAuthInfo(c.scheme(), c.secret()));
      gate.open(client);
      opened.complete(client);
    } catch (IOException | RuntimeException e) {
      LOG.warn("ZooKeeper's client cannot start. Check its settings: {}", e.toString());
      listener.onEnded(Ending.BROKEN);
    }
  }

  void hangUp() {
    hungUp = true;
    opened.thenAcceptAsync(Client::hangUp, background);
  }

  /** A handshake's reply that crosses the hang-up brings ZooKeeper's client back to life. */
  private Watcher unlessHungUp(Watcher next) {
    return event -> {
      if (!hungUp) {
        next.process(event);
      } else if (event.getState() == KeeperState.SyncConnected) {
        hangUp();
      }
    };
  }

  @Override
  public void process(WatchedEvent event) {
    // A watch removal that fails with the connection takes the place of the plain event.
    if (event.getType() != EventType.None && event.getState() != KeeperState.Disconnected) {
      listener.onWatch(event.getType(), event.getPath());
      return;
    }
    switch (event.getState()) {
      case SyncConnected -> {
        Client client = opened.join();
        listener.onConnected(
            client,
            new SessionKey(client.getSessionId(), client.getSessionPasswd()),
            Duration.ofMillis(client.getSessionTimeout()));
      }
      case Disconnected, Closed -> listener.onEnded(Ending.BROKEN);
      case Expired -> listener.onEnded(Ending.EXPIRED);
      case AuthFailed -> listener.onEnded(Ending.AUTH_FAILED);
      default -> {}
    }
  }

  /** The client's thread asks again when its connection has broken, and that is its end. */
  @Override
  public InetSocketAddress next(long spinDelay) {
    Client client = opened.join();
    if (dialled) {
      client.expectEnd();
      throw new CancellationException();
    }
    dialled = true;
    return member;
  }

  @Override
  public int size() {
    return 1;
  }

  @Override
  public void onConnected() {}

  @Override
  public boolean updateServerList(Collection<InetSocketAddress> all, InetSocketAddress current) {
    return false;
  }

  private final class Client extends ZooKeeper implements Driver {
    Client(Settings settings, int timeout, Watcher watcher, @Nullable SessionKey resume)
        throws IOException {
      super(
          settings.servers().hosts(),
          timeout,
          watcher,
          resume == null ? 0 : resume.id(),
          resume == null ? new byte[16] : resume.password(),
          false,
          OfficialConnection.this,
          settings.zooKeeper().security().config());
    }

    /**
     * A client with a close in its queue stops at its next failure, and logs nothing. With no
     * connection left, the close is never sent.
     */
    void expectEnd() {
      RequestHeader close = new RequestHeader(0, ZooDefs.OpCode.closeSession);
      cnxn.queuePacket(close, null, null, null, null, null, null, null, null);
    }

    /** Stops the client's threads. {@link #close()} would also end the session. */
    void hangUp() {
      cnxn.disconnect();
    }

    @Override
    public void closeSession(Runnable done) {
      background.execute(
          () -> {
            try {
              close();
            } catch (InterruptedException e) {
              Thread.currentThread().interrupt();
            }
            done.run();
          });
    }
  }
}
