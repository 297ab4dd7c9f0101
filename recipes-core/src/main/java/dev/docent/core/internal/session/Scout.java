package dev.docent.core.internal.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Longs;
import dev.docent.core.internal.runtime.Platform.Probe;
import dev.docent.core.internal.runtime.Platform.Probe.Verdict;
import dev.docent.core.recipe.Registration;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a member that serves, by asking them in turn without waiting for silent ones. A probe
 * carries no session, so several can be under way where handshakes could not.
 */
final class Scout {
  private static final Logger LOG = LoggerFactory.getLogger(Scout.class);
  private static final long HEAD_START = MILLISECONDS.toNanos(100);
  private static final long MIN_PAUSE = MILLISECONDS.toNanos(20);
  private static final long MAX_PAUSE = SECONDS.toNanos(1);

  private static final long BETWEEN_GUESSES = SECONDS.toNanos(60);

  /** A search that follows a find this soon is part of the same trouble, and keeps its pace. */
  private static final long CALM = SECONDS.toNanos(2);

  private final Kernel kernel;
  private final List<Member> members = new ArrayList<>();

  /** Ends with the search, and its probes and timers with it. */
  private @Nullable Call search;

  private Consumer<InetSocketAddress> onFound = member -> {};
  private Registration nextProbe = Registration.NONE;
  private int next;
  private int probed;
  private boolean probesWork;
  private long foundAt = -CALM;
  private long troubleSince;
  private long guessAt;
  private long warnAt;

  Scout(Kernel kernel) {
    this.kernel = kernel;
    for (InetSocketAddress address : kernel.settings().servers().addresses()) {
      members.add(kernel.platform().random().nextInt(members.size() + 1), new Member(address));
    }
  }

  /** Reports one member, in place of the search under way. The one found last is asked last. */
  void search(Consumer<InetSocketAddress> onFound) {
    this.onFound = onFound;
    if (search != null) {
      return;
    }
    Call call = kernel.background();
    search = call;
    probed = 0;
    long now = kernel.now();
    boolean wasCalm = now - foundAt >= CALM;
    if (wasCalm) {
      troubleSince = now;
      guessAt = probesWork ? now + BETWEEN_GUESSES : now;
      warnAt = now + CALM;
    }
    probeAfter(call, wasCalm ? 0 : scattered(trouble() / 8));
  }

  void stop() {
    if (search != null) {
      search.end();
      search = null;
    }
  }

  /** What each member last said. */
  String findings() {
    return members.stream().map(Member::toString).collect(joining("; "));
  }

  boolean hasFoundAMismatch() {
    return members.stream().anyMatch(member -> member.verdict == Verdict.MISMATCHED);
  }

  private void probeAfter(Call call, long nanos) {
    nextProbe.cancel();
    if (nanos == 0) {
      probeNext(call);
      return;
    }
    Call wait = call.part(() -> {});
    nextProbe = wait::end;
    wait.pause(Duration.ofNanos(nanos)).thenRun(() -> probeNext(call));
  }

  private void probeNext(Call call) {
    warnIfDue();
    Member member = members.get(next);
    next = (next + 1) % members.size();
    probed++;
    probeAfter(call, isFirstLap() ? HEAD_START : pause());
    member.probe(call);
  }

  private void onAnswer(Call call, Member member, Probe answer) {
    probesWork |= answer.verdict() == Verdict.SERVING;
    if (answer.verdict() == Verdict.SERVING || isWorthAGuess(answer)) {
      next = (members.indexOf(member) + 1) % members.size();
      foundAt = kernel.now();
      stop();
      onFound.accept(answer.resolved());
    } else if (isFirstLap()) {
      probeAfter(call, 0);
    }
  }

  /** Rarely, since ZooKeeper's client logs a stack trace for each handshake that fails. */
  private boolean isWorthAGuess(Probe answer) {
    long now = kernel.now();
    if (answer.verdict() == Verdict.DOWN || isFirstLap() || now < guessAt) {
      return false;
    }
    guessAt = now + Math.min(BETWEEN_GUESSES, Math.max(MAX_PAUSE, 3 * trouble()));
    return true;
  }

  private boolean isFirstLap() {
    return probed < members.size();
  }

  /** Grows with the outage, so that a fleet does not storm members that are busy recovering. */
  private long pause() {
    return scattered(Math.max(HEAD_START, trouble() / 3));
  }

  /** Short enough to save a lease, and scattered so that a fleet does not come back in step. */
  private long scattered(long wanted) {
    long pause = Math.max(MIN_PAUSE, Longs.min(wanted, MAX_PAUSE, timeout() / 16));
    return kernel.platform().random().nextLong(pause / 2, pause);
  }

  private long trouble() {
    return kernel.now() - troubleSince;
  }

  private void warnIfDue() {
    long now = kernel.now();
    if (now >= warnAt) {
      warnAt = now + 3 * trouble();
      LOG.warn(
          "No ZooKeeper member has served this client for {} s, and it keeps trying. {}",
          Duration.ofNanos(trouble()).toSeconds(),
          findings());
    }
  }

  private long timeout() {
    return kernel.sessionTimeout().toNanos();
  }

  private final class Member {
    private static final String SILENT = "it has not answered";

    final InetSocketAddress address;
    String finding = SILENT;
    Verdict verdict = Verdict.DOWN;
    int probesUnderWay;

    Member(InetSocketAddress address) {
      this.address = address;
    }

    /**
     * One probe waits for as long as a slow link may need. A second is renewed often, since TCP
     * retries ever more rarely and would be late to notice that the network is back.
     */
    void probe(Call call) {
      if (probesUnderWay == 2) {
        return;
      }
      long patience = probesUnderWay++ == 0 ? Math.max(timeout(), CALM) : MAX_PAUSE;
      Call probe = call.part(() -> {});
      probe.onDone(() -> probesUnderWay--);
      probe
          .pause(Duration.ofNanos(patience))
          .thenRun(
              () -> {
                finding = SILENT;
                verdict = Verdict.DOWN;
                probe.end();
              });
      Consumer<Probe> onLoop = answer -> kernel.loop().execute(() -> hear(call, probe, answer));
      probe.onDone(kernel.platform().probe(kernel.settings(), address, onLoop)::cancel);
    }

    void hear(Call call, Call probe, Probe answer) {
      if (!probe.isDone()) {
        probe.end();
        finding = answer.detail();
        verdict = answer.verdict();
        onAnswer(call, this, answer);
      }
    }

    @Override
    public String toString() {
      return address.getHostString() + ":" + address.getPort() + ": " + finding;
    }
  }
}
