package dev.docent.config;

import static org.apache.zookeeper.ZooDefs.Ids.ANYONE_ID_UNSAFE;

import dev.docent.core.NodeOptions;
import dev.docent.core.recipe.Permissions;
import dev.docent.core.recipe.Recipes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;

/**
 * The ACL of a config's node, which its history must not undercut.
 *
 * @param own this client's identities, or the id that stands for them all
 */
record ConfigAcl(List<ACL> acl, List<Id> own) {
  /** For a missing node, the ACL that this client would give it. */
  static ConfigAcl of(Recipes recipes, String path, Optional<Permissions> found) {
    return new ConfigAcl(
        found.map(Permissions::acl).orElseGet(() -> recipes.aclFor(path)), recipes.identities());
  }

  /** Whether this client was shown all of it. */
  boolean isWhole() {
    return acl.stream().noneMatch(entry -> isHidden(entry.getId()));
  }

  /** The most that the folder for reports may allow. */
  ConfigAcl lettingReadersReport() {
    List<ACL> wider = new ArrayList<>();
    for (ACL entry : acl) {
      int more = (entry.getPerms() & Perms.READ) == 0 ? 0 : Perms.CREATE | Perms.DELETE;
      wider.add(new ACL(entry.getPerms() | more, entry.getId()));
    }
    return new ConfigAcl(wider, own);
  }

  /** For the folder for reports, which has data once readers have been let report. */
  ConfigAcl forReports(Stat folder) {
    return folder.getDataLength() > 0 ? lettingReadersReport() : this;
  }

  NodeOptions copyOptions() {
    return NodeOptions.persistent().withAcl(forCopies());
  }

  /** ZooKeeper hides digests from a client without ADMIN, which can then name only its own. */
  List<ACL> forCopies() {
    List<ACL> copy = new ArrayList<>();
    for (ACL entry : acl) {
      if (!isHidden(entry.getId())) {
        copy.add(entry);
        continue;
      }
      for (Id id : own) {
        if (id.equals(ZooDefs.Ids.AUTH_IDS) || covers(entry.getId(), id)) {
          copy.add(new ACL(entry.getPerms() & ~Perms.ADMIN, id));
        }
      }
    }
    return copy.isEmpty() ? ZooDefs.Ids.CREATOR_ALL_ACL : copy;
  }

  /** Whether the other ACL allows someone anything that the config's does not. */
  boolean isUndercutBy(List<ACL> other) {
    return other.stream().anyMatch(entry -> excess(entry) != 0);
  }

  /** Whether the other ACL lets someone make changes who can no longer publish. */
  boolean isForgeableUnder(List<ACL> other) {
    return other.stream()
        .anyMatch(
            entry ->
                (excess(entry) & ~Perms.READ) != 0 && (granted(entry.getId()) & Perms.WRITE) == 0);
  }

  private int excess(ACL entry) {
    return entry.getPerms() & ~granted(entry.getId());
  }

  /** Whoever may set the ACL may give themselves the rest. */
  private int granted(Id id) {
    int perms = 0;
    for (ACL entry : acl) {
      perms |= covers(entry.getId(), id) ? entry.getPerms() : 0;
    }
    return (perms & Perms.ADMIN) != 0 ? Perms.ALL : perms;
  }

  private static boolean covers(Id granted, Id id) {
    return granted.equals(ANYONE_ID_UNSAFE)
        || granted.equals(id)
        || ((isHidden(granted) || isHidden(id)) && hidden(granted).equals(hidden(id)));
  }

  private static boolean isHidden(Id id) {
    return id.getScheme().equals("digest") && id.getId().endsWith(":x");
  }

  private static Id hidden(Id id) {
    return new Id(id.getScheme(), id.getId().replaceFirst(":.*", ":x"));
  }
}
