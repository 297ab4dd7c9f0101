package dev.docent.core.internal.session;

import com.google.common.base.Utf8;
import com.google.common.primitives.Bytes;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.internal.security.Identity;
import dev.docent.core.internal.settings.Credential;
import dev.docent.core.internal.settings.Servers;
import dev.docent.core.internal.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.ACL;

/** Weighs steps, and translates them for ZooKeeper's client. Safe on any thread. */
public final class Requests {
  /** Covers a step's header, lengths, flags and TTL. */
  private static final int STEP_OVERHEAD = 40;

  private static final int ACL_ENTRY_OVERHEAD = 12;

  /** A sequence number has ten digits, and a sign once it has overflowed. */
  static final int MAX_SUFFIX_BYTES = 11;

  /** The scheme's name and a hash, which takes the place of the password. */
  private static final int DIGEST_OVERHEAD = 36;

  /** Stands for a principal or a certificate's subject that no server has told us. */
  private static final int UNKNOWN_IDENTITY_BYTES = 512;

  private Requests() {}

  public static boolean isSequential(Transaction.Step step) {
    return step instanceof Transaction.Create create && create.options().mode().isSequential();
  }

  /**
   * An upper bound on the bytes that a step adds to a request, and to the record that the servers
   * log and pass to each other. That can be far larger, and no server checks it before it is
   * logged.
   */
  public static long weigh(Settings settings, Transaction.Step step) {
    long bytes = weighStep(settings, step.path());
    if (step instanceof Transaction.SetData set) {
      bytes += set.data().length;
    } else if (step instanceof Transaction.Create create) {
      bytes += create.data().length + weighSuffix(create);
      bytes += weighAcl(settings, aclOf(settings, create.path(), create.options()));
    }
    return bytes;
  }

  public static long weigh(Settings settings, List<Transaction.Step> steps) {
    long bytes = 0;
    for (Transaction.Step step : steps) {
      bytes += weigh(settings, step);
    }
    return bytes;
  }

  static long weighStep(Settings settings, String path) {
    return STEP_OVERHEAD + weighPath(settings, path);
  }

  static long weighPath(Settings settings, String path) {
    return (long) Utf8.encodedLength(settings.servers().chroot()) + Utf8.encodedLength(path);
  }

  static int weighSuffix(Transaction.Step step) {
    return isSequential(step) ? MAX_SUFFIX_BYTES : 0;
  }

  static long weighAcl(Settings settings, List<ACL> acl) {
    long bytes = 0;
    for (ACL entry : acl) {
      bytes +=
          entry.getId().getScheme().equals("auth")
              ? Math.max(weigh(entry), weighIdentities(settings))
              : weigh(entry);
    }
    return bytes;
  }

  /** The server replaces an {@code auth} entry by one for each identity of the client. */
  private static long weighIdentities(Settings settings) {
    Identity identity = settings.zooKeeper().identity();
    Optional<List<ACL>> stored = identity.creators();
    if (stored.isPresent()) {
      return stored.get().stream().mapToLong(Requests::weigh).sum();
    }
    long bytes = (long) identity.implicit() * UNKNOWN_IDENTITY_BYTES;
    for (Credential credential : settings.credentials()) {
      int user = Bytes.indexOf(credential.secret(), (byte) ':');
      bytes +=
          credential.scheme().equals("digest")
              ? ACL_ENTRY_OVERHEAD
                  + DIGEST_OVERHEAD
                  + (user < 0 ? credential.secret().length : user)
              : UNKNOWN_IDENTITY_BYTES;
    }
    return bytes;
  }

  private static long weigh(ACL entry) {
    return (long) ACL_ENTRY_OVERHEAD
        + Utf8.encodedLength(entry.getId().getScheme())
        + Utf8.encodedLength(entry.getId().getId());
  }

  /** Refuses a write that the servers would hang up on or not survive, and returns its weight. */
  public static long checkSize(Settings settings, List<Transaction.Step> steps) {
    steps.forEach(step -> Hazards.check(settings.servers(), step));
    long bytes = weigh(settings, steps);
    if (!steps.isEmpty()) {
      checkSize(settings, steps.get(steps.size() - 1).path(), bytes);
    }
    return bytes;
  }

  static void checkSize(Settings settings, String path, long bytes) {
    int limit = settings.zooKeeper().maxWriteBytes();
    if (bytes > limit) {
      throw new RefusedException(
          "The request for %.200s is too large: %d bytes, over the limit of %d. Split it, or raise jute.maxbuffer on every server and client."
              .formatted(path, bytes, limit));
    }
  }

  /** A list that ZooKeeper's client can probe for null, which an immutable one refuses. */
  static List<ACL> aclOf(Settings settings, String path, NodeOptions options) {
    List<ACL> own = options.acl();
    return new ArrayList<>(own != null ? own : settings.aclPolicy().aclFor(path));
  }

  static long ttlOf(NodeOptions options) {
    return options.ttl() == null ? -1 : options.ttl().toMillis();
  }

  /** A sequential create of the root names a child of the chroot, not a sibling. */
  static String createPath(Settings settings, String path, NodeOptions options) {
    Servers servers = settings.servers();
    return options.mode().isSequential() ? servers.chroot() + path : servers.toServer(path);
  }

  static Op toOp(Settings settings, Transaction.Step step) {
    String path = settings.servers().toServer(step.path());
    if (step instanceof Transaction.Create create) {
      NodeOptions options = create.options();
      return Op.create(
          createPath(settings, step.path(), options),
          create.data(),
          aclOf(settings, step.path(), options),
          options.mode(),
          ttlOf(options));
    } else if (step instanceof Transaction.SetData set) {
      return Op.setData(path, set.data(), set.version());
    } else if (step instanceof Transaction.Delete delete) {
      return Op.delete(path, delete.version());
    }
    return Op.check(path, ((Transaction.Check) step).version());
  }
}
