package dev.docent.core.internal.session;

import com.google.common.collect.Iterables;
import dev.docent.core.ConflictException;
import dev.docent.core.ConflictException.Reason;
import dev.docent.core.DocentException;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.internal.settings.Servers;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.QuotaUsedUp;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.OpResult;
import org.jspecify.annotations.Nullable;

/** Translates the results and error codes of ZooKeeper's client. */
final class Replies {
  private Replies() {}

  static Committed committed(Servers servers, List<OpResult> answers) {
    List<Committed.Result> results = new ArrayList<>(answers.size());
    for (OpResult answer : answers) {
      results.add(
          answer instanceof OpResult.CreateResult create
              ? new Committed.Result(servers.fromServer(create.getPath()), create.getStat())
              : new Committed.Result(
                  null, answer instanceof OpResult.SetDataResult set ? set.getStat() : null));
    }
    return new Committed(results);
  }

  /** Blames the step that failed a transaction, or else the first. */
  static DocentException errorOf(
      Code code, List<Transaction.Step> steps, @Nullable List<OpResult> answers) {
    int step =
        answers == null
            ? 0
            : Math.max(
                0,
                Iterables.indexOf(
                    answers,
                    answer -> answer instanceof OpResult.ErrorResult error && error.getErr() != 0));
    return errorOf(
        code, steps.get(step).path(), step, steps.get(step) instanceof Transaction.Create);
  }

  /** The ensemble's answer to a step, in words. */
  static DocentException errorOf(Code code, String path, int step, boolean creating) {
    return switch (code) {
      case NONODE ->
          new ConflictException(creating ? Reason.NO_PARENT : Reason.NO_NODE, path, step);
      case NODEEXISTS -> new ConflictException(Reason.NODE_EXISTS, path, step);
      case BADVERSION -> new ConflictException(Reason.BAD_VERSION, path, step);
      case NOTEMPTY -> new ConflictException(Reason.NOT_EMPTY, path, step);
      case QUOTAEXCEEDED -> new QuotaUsedUp(refusal(code, path));
      default -> new RefusedException(refusal(code, path));
    };
  }

  private static String refusal(Code code, String path) {
    return "The request for " + path + " was refused: " + explain(code);
  }

  private static String explain(Code code) {
    return switch (code) {
      case NOAUTH ->
          "this client has no permission. Connect with credentials that its ACL names, or its parent's for a create or delete.";
      case INVALIDACL ->
          "the ACL is invalid. Check its schemes and ids; a private node needs an identity. A TLS key store gives one only if the servers ask for a certificate (ssl.clientAuth): if they do not, add credentials, drop the key store or set an aclPolicy.";
      case NOCHILDRENFOREPHEMERALS -> "its parent is ephemeral. Choose a persistent parent.";
      case UNIMPLEMENTED ->
          "the ensemble does not offer it. For TTL nodes, set extendedTypesEnabled on every server.";
      case QUOTAEXCEEDED -> "a quota is used up. Delete nodes under it, or raise it.";
      case BADARGUMENTS -> "ZooKeeper does not allow that on this path.";
      default -> "ZooKeeper answered " + code + ". See the server's log.";
    };
  }
}
