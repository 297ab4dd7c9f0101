package dev.docent.cluster;

import static java.util.stream.Collectors.joining;

import dev.docent.cluster.Interception.Action;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * A client's way to the servers: a loopback proxy, with one port for each member, that can delay,
 * lose and count what it carries.
 *
 * <p>Counters and faults aimed at requests pass over <em>upkeep</em>: pings, authentication, the
 * restoring of watches, a {@code sync} on the root and a multi of one {@code check}. The last two
 * are the heartbeats of Docent's client.
 *
 * <p>Any thread may call any method, and the change is in force when it returns. TLS and
 * four-letter words pass through, but their requests cannot be seen.
 */
public final class Link implements AutoCloseable {
  private static final int UNPINNED = 0;

  private final Network network;
  private final List<Supplier<@Nullable InetSocketAddress>> routes;
  private final Consumer<Link> onClosed;
  private final LinkState state;
  private final List<Channel> listeners = new ArrayList<>();
  private final List<String> addresses = new ArrayList<>();
  private final Map<Relay, Conversation> connections = new LinkedHashMap<>();
  private int pin = UNPINNED;

  Link(
      String name,
      Network network,
      List<Supplier<@Nullable InetSocketAddress>> routes,
      int firstPort,
      Consumer<Link> onClosed) {
    this.network = network;
    this.routes = routes;
    this.onClosed = onClosed;
    this.state = new LinkState(name, network.events());
    for (int index = 0; index < routes.size(); index++) {
      int member = index + 1;
      Channel listener =
          network.listen(firstPort == 0 ? 0 : firstPort + index, client -> accept(client, member));
      listeners.add(listener);
      addresses.add(Network.LOOPBACK + ":" + Network.addressOf(listener).getPort());
    }
  }

  /**
   * Opens a link in front of servers that are already running. They are numbered from 1 in the
   * order given, and a chroot is kept.
   */
  public static Link to(String connectString) {
    ConnectStringParser parsed = new ConnectStringParser(connectString);
    List<Supplier<@Nullable InetSocketAddress>> routes = new ArrayList<>();
    parsed.getServerAddresses().forEach(address -> routes.add(() -> address));
    if (routes.isEmpty()) {
      throw new IllegalArgumentException(
          "\"%s\" names no server. Write host:port,host:port.".formatted(connectString));
    }
    Network network = new Network();
    Link link = new Link("link", network, routes, 0, closed -> network.close());
    return parsed.getChrootPath() == null ? link : link.chroot(parsed.getChrootPath());
  }

  /** What to give the client. */
  public String connectString() {
    return network.get(() -> addresses.stream().collect(joining(",", "", state.chroot)));
  }

  String addressOf(int member) {
    return addresses.get(checkMember(member, routes.size()) - 1);
  }

  /** Appends a chroot to {@link #connectString()}. It does not create the node. */
  public Link chroot(String path) {
    PathUtils.validatePath(path);
    network.run(() -> state.chroot = path.equals("/") ? "" : path);
    return this;
  }

  /** Leads every port of this link to one member, and closes connections to the others. */
  public Link pinTo(int member) {
    checkMember(member, routes.size());
    change(
        "pinned to member " + member,
        () -> {
          pin = member;
          abort(conversation -> conversation.member() != member);
        });
    return this;
  }

  /** Lets new connections reach any member again. */
  public Link unpin() {
    change("unpinned", () -> pin = UNPINNED);
    return this;
  }

  /** The member at the end of the newest open connection. */
  public OptionalInt member() {
    return network.get(
        () -> open().stream().mapToInt(Conversation::member).reduce((older, newer) -> newer));
  }

  /** Delays everything by this much in each direction, so a round trip takes twice as long. */
  public Link delay(Duration eachWay) {
    if (eachWay.isNegative()) {
      throw new IllegalArgumentException("A delay cannot be negative, but got " + eachWay + ".");
    }
    change("delay " + eachWay, () -> state.delayNanos = eachWay.toNanos());
    return this;
  }

  /** Lets each connection carry only so much in each direction. */
  public Link narrow(long bytesPerSecond) {
    if (bytesPerSecond < 1) {
      throw new IllegalArgumentException(
          "A link carries at least 1 byte a second, but got " + bytesPerSecond + ".");
    }
    change(bytesPerSecond + " bytes a second", () -> state.bytesPerSecond = bytesPerSecond);
    return this;
  }

  /** Has new connections granted no more, as by a member with that {@code maxSessionTimeout}. */
  public Link limitSessionTimeout(Duration most) {
    int millis = Math.toIntExact(most.toMillis());
    change("session timeout at most " + most, () -> state.maxSessionMillis = millis);
    return this;
  }

  /**
   * Goes silent in both directions, for new connections too; neither side even hears the other
   * close. As with TCP, a connection that lasts until {@link #heal()} loses nothing.
   */
  public void blackhole() {
    change("black hole", () -> state.silent = true);
  }

  /** Closes all connections, and each new one at once, until {@link #heal()}. */
  public void refuse() {
    change(
        "refusing",
        () -> {
          state.refusing = true;
          abort(conversation -> true);
        });
  }

  /** Closes all connections, losing what they carry. The client may reconnect. */
  public void reset() {
    change("reset", () -> abort(conversation -> true));
  }

  /** Keeps everything that the client sends until {@link #release()}. */
  public void holdRequests() {
    change("holding requests", () -> state.requestsHeld = true);
  }

  /** Keeps everything that the server sends, notifications too, until {@link #release()}. */
  public void holdReplies() {
    change("holding replies", () -> state.repliesHeld = true);
  }

  /** Delivers what was held, in order, and stops holding. */
  public void release() {
    change(
        "released",
        () -> {
          state.requestsHeld = false;
          state.repliesHeld = false;
        });
  }

  /** Ends a black hole, refusal or hold, and disarms waiting faults. The other settings stay. */
  public void heal() {
    change("healed", state::heal);
  }

  /**
   * Loses the next matching request and all behind it. The connection closes once the requests
   * before it are answered.
   */
  public Interception dropRequest(Predicate<Request> next) {
    return arm(Action.DROP_REQUEST, next);
  }

  /** Like {@link #dropRequest}, for the nth request from now, counting from 1. */
  public Interception dropNthRequest(int n) {
    return dropRequest(nth(n));
  }

  /**
   * Lets the server carry out the next matching request, then closes the connection in place of the
   * reply. Requests behind it are lost.
   */
  public Interception dropReply(Predicate<Request> next) {
    return arm(Action.DROP_REPLY, next);
  }

  /** Like {@link #dropReply}, for the nth request from now, counting from 1. */
  public Interception dropNthReply(int n) {
    return dropReply(nth(n));
  }

  /** Starts to {@linkplain #holdRequests() hold requests} with the next matching one. */
  public Interception holdRequestsFrom(Predicate<Request> next) {
    return arm(Action.HOLD_REQUESTS, next);
  }

  /** Starts to {@linkplain #holdReplies() hold replies} with that to the next matching request. */
  public Interception holdRepliesFrom(Predicate<Request> next) {
    return arm(Action.HOLD_REPLIES, next);
  }

  /** Shows upkeep to counters, listeners and faults too. */
  public Link includeUpkeep() {
    network.run(() -> state.upkeepIncluded = true);
    return this;
  }

  /** Reports each request from now on. The listener runs on the proxy's thread: do not block. */
  public void onRequest(Consumer<Request> listener) {
    network.run(() -> state.listeners.add(listener));
  }

  /** The counters as they stand. */
  public Traffic traffic() {
    return network.get(() -> state.meter.snapshot());
  }

  /** The size of all frames so far, in both directions and with upkeep. TLS hides them. */
  public long bytesCarried() {
    return network.get(() -> state.meter.bytes());
  }

  /** Starts the counters again from zero. */
  public void resetTraffic() {
    network.run(() -> state.meter = new Meter());
  }

  /** How many watches the servers hold for this link's connections. */
  public int watchCount() {
    return network.get(() -> open().stream().mapToInt(Conversation::watchCount).sum());
  }

  /** How many connections reach a server. */
  public int connectionCount() {
    return network.get(() -> open().size());
  }

  /** Every session that was connected through this link, oldest first. */
  public List<Long> sessionIds() {
    return network.get(() -> List.copyOf(state.sessionIds));
  }

  /**
   * The newest session that was connected through this link.
   *
   * @throws IllegalStateException if there has been none
   */
  public long sessionId() {
    List<Long> ids = sessionIds();
    if (ids.isEmpty()) {
      throw new IllegalStateException(
          "No session has used " + this + " yet. Wait until its client is connected.");
    }
    return ids.get(ids.size() - 1);
  }

  /** Closes its ports and connections. */
  @Override
  public void close() {
    if (!network.isClosed()) {
      network.run(
          () -> {
            listeners.forEach(Channel::close);
            abort(conversation -> true);
            state.heal();
          });
      onClosed.accept(this);
    }
  }

  @Override
  public String toString() {
    return state.name;
  }

  private void accept(Channel client, int portOfMember) {
    if (state.refusing) {
      client.close();
      return;
    }
    int member = pin == UNPINNED ? portOfMember : pin;
    Lane requests =
        new Lane(network, state::requestGate, () -> state.delayNanos, () -> state.bytesPerSecond);
    Lane replies =
        new Lane(network, state::replyGate, () -> state.delayNanos, () -> state.bytesPerSecond);
    Conversation conversation = new Conversation(state, member, requests, replies);
    Relay relay =
        new Relay(
            network,
            client,
            requests,
            replies,
            conversation,
            routes.get(member - 1),
            0,
            this::forget);
    connections.put(relay, conversation);
    relay.start();
  }

  private void forget(Relay relay) {
    Conversation conversation = connections.remove(relay);
    if (conversation != null) {
      conversation.onClosed();
    }
  }

  private List<Conversation> open() {
    return connections.entrySet().stream()
        .filter(connection -> connection.getKey().reachesTarget())
        .map(Map.Entry::getValue)
        .toList();
  }

  private void abort(Predicate<Conversation> which) {
    Map.copyOf(connections)
        .forEach(
            (relay, conversation) -> {
              if (which.test(conversation)) {
                relay.abort();
              }
            });
  }

  private void change(String description, Runnable change) {
    network.run(
        () -> {
          state.events.add(state.name, description);
          change.run();
          List.copyOf(connections.keySet()).forEach(Relay::resume);
        });
  }

  private Interception arm(Action action, Predicate<Request> trigger) {
    Interception interception = new Interception(action, trigger);
    network.run(() -> state.arm(interception));
    return interception;
  }

  private static Predicate<Request> nth(int n) {
    if (n < 1) {
      throw new IllegalArgumentException("Requests are counted from 1, but got " + n + ".");
    }
    AtomicInteger seen = new AtomicInteger();
    return request -> seen.incrementAndGet() >= n;
  }

  static int checkMember(int member, int members) {
    if (member < 1 || member > members) {
      throw new IllegalArgumentException(
          "There is no member %d. Members are numbered 1 to %d.".formatted(member, members));
    }
    return member;
  }
}
