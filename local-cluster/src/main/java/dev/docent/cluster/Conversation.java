package dev.docent.cluster;

import dev.docent.cluster.Interception.Action;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.jspecify.annotations.Nullable;

/** Follows one client connection frame by frame, counting requests and springing faults. */
final class Conversation implements Relay.Tap {
  private static final int LENGTH_BYTES = Integer.BYTES;

  /** After the length, the protocol's version and the last zxid seen. */
  private static final int TIMEOUT_IN_HANDSHAKE = LENGTH_BYTES + Integer.BYTES + Long.BYTES;

  /** Read as a length, a four-letter word or a TLS record is far above this. */
  private static final int MAX_FRAME_BYTES = 256 << 20;

  private record Pending(
      int xid,
      Request request,
      @Nullable Runnable onDelivery,
      @Nullable IntConsumer onErrorCode,
      @Nullable Interception interception) {}

  private final LinkState link;
  private final int member;
  private final Lane requests;
  private final Lane replies;
  private final Relay.Tap passThrough;
  private final WatchLedger watches = new WatchLedger();
  private final Deque<Pending> pending = new ArrayDeque<>();
  private boolean opaque;
  private boolean clientGreeted;
  private boolean serverGreeted;

  /** TCP cannot lose one frame and carry on, so after a drop nothing more reaches the server. */
  private boolean doomed;

  Conversation(LinkState link, int member, Lane requests, Lane replies) {
    this.link = link;
    this.member = member;
    this.requests = requests;
    this.replies = replies;
    this.passThrough = Relay.passThrough(requests, replies);
  }

  int member() {
    return member;
  }

  int watchCount() {
    return watches.count();
  }

  @Override
  public void fromCaller(ByteBuf bytes) {
    split(bytes, this::onClientFrame, passThrough::fromCaller);
  }

  @Override
  public void fromTarget(ByteBuf bytes) {
    split(bytes, this::onServerFrame, passThrough::fromTarget);
  }

  @Override
  public boolean allowsHalfClose() {
    return opaque;
  }

  /** Gives back faults whose replies never came, so that they hit the next match instead. */
  void onClosed() {
    for (Pending unanswered : pending) {
      if (unanswered.interception != null) {
        link.arm(unanswered.interception);
      }
    }
    pending.clear();
    if (serverGreeted) {
      link.events.add(link.name, "disconnected from member %s", member);
    }
  }

  private void split(ByteBuf bytes, Consumer<ByteBuf> onFrame, Consumer<ByteBuf> onOpaque) {
    while (!opaque && bytes.readableBytes() >= LENGTH_BYTES) {
      int length = bytes.getInt(bytes.readerIndex());
      if (length < 2 * Integer.BYTES || length > MAX_FRAME_BYTES) {
        opaque = true;
      } else if (bytes.readableBytes() - LENGTH_BYTES >= length) {
        link.meter.onBytes(LENGTH_BYTES + length);
        onFrame.accept(bytes.readSlice(LENGTH_BYTES + length));
      } else {
        return;
      }
    }
    if (opaque) {
      onOpaque.accept(bytes);
    }
  }

  private void onClientFrame(ByteBuf frame) {
    if (!clientGreeted) {
      clientGreeted = true;
      int timeoutAt = frame.readerIndex() + TIMEOUT_IN_HANDSHAKE;
      frame.setInt(timeoutAt, Math.min(frame.getInt(timeoutAt), link.maxSessionMillis));
      requests.send(frame.retain(), null);
    } else if (!doomed) {
      onRequest(frame);
    }
  }

  private void onRequest(ByteBuf frame) {
    ByteBuf body = frame.duplicate().skipBytes(LENGTH_BYTES);
    int xid = body.readInt();
    Request request = Frames.readRequest(body.readInt(), body);
    Runnable onDelivery = null;
    Interception interception = null;
    if (link.counts(request)) {
      onDelivery = link.meter.onRequest(request.kind());
      link.events.add(link.name, "-> %s", request);
      link.listeners.forEach(listener -> listener.accept(request));
      interception = link.claim(request);
    }
    if (interception != null) {
      Action action = interception.action();
      doomed = action == Action.DROP_REQUEST || action == Action.DROP_REPLY;
      if (action == Action.DROP_REQUEST) {
        link.fire(interception, request);
        hangUpOnceAnswered();
        return;
      }
      if (action == Action.HOLD_REQUESTS) {
        requests.pump();
        link.requestsHeld = true;
        link.fire(interception, request);
        interception = null;
      }
    }
    IntConsumer onErrorCode = watches.onRequest(request, body);
    pending.addLast(new Pending(xid, request, onDelivery, onErrorCode, interception));
    requests.send(frame.retain(), null);
  }

  private void onServerFrame(ByteBuf frame) {
    ByteBuf body = frame.duplicate().skipBytes(LENGTH_BYTES);
    if (!serverGreeted) {
      serverGreeted = true;
      onHandshake(body.skipBytes(2 * Integer.BYTES).readLong());
      replies.send(frame.retain(), null);
      return;
    }
    int xid = body.readInt();
    int error = body.skipBytes(Long.BYTES).readInt();
    Pending answered = takePending(xid);
    if (xid == ClientCnxn.NOTIFICATION_XID) {
      onNotification(body);
    }
    if (answered == null) {
      replies.send(frame.retain(), null);
    } else {
      onReply(answered, error, frame);
    }
  }

  /** Nearly always the first: only the reply to an auth request overtakes others. */
  private @Nullable Pending takePending(int xid) {
    if (xid != ClientCnxn.NOTIFICATION_XID) {
      for (var candidates = pending.iterator(); candidates.hasNext(); ) {
        Pending candidate = candidates.next();
        if (candidate.xid == xid) {
          candidates.remove();
          return candidate;
        }
      }
    }
    return null;
  }

  private void onHandshake(long sessionId) {
    if (sessionId == 0) {
      link.events.add(link.name, "member %s says the session has expired", member);
    } else {
      link.sessionIds.add(sessionId);
      link.events.add(link.name, "session 0x%x connected to member " + member, sessionId);
    }
  }

  private void onNotification(ByteBuf body) {
    EventType type = EventType.fromInt(body.readInt());
    String path = Frames.readString(body.skipBytes(Integer.BYTES));
    watches.onNotification(type, path);
    link.meter.onNotification();
    link.events.add(link.name, "<- " + type + " %s", path);
  }

  private void onReply(Pending answered, int error, ByteBuf frame) {
    if (answered.onErrorCode != null) {
      answered.onErrorCode.accept(error);
    }
    if (error != 0) {
      link.events.add(link.name, "<- error " + error + " for %s", answered.request);
    }
    Interception interception = answered.interception;
    if (interception != null && !interception.isSettled()) {
      replies.pump();
      link.repliesHeld |= interception.action() == Action.HOLD_REPLIES;
      link.fire(interception, answered.request);
      if (interception.action() == Action.DROP_REPLY) {
        replies.end();
        return;
      }
    }
    replies.send(frame.retain(), answered.onDelivery);
    if (doomed) {
      hangUpOnceAnswered();
    }
  }

  private void hangUpOnceAnswered() {
    if (pending.isEmpty()) {
      replies.end();
    }
  }
}
