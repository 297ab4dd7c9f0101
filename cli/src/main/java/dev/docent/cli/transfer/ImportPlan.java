package dev.docent.cli.transfer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.docent.cli.common.Exit;
import dev.docent.cli.common.Failure;
import dev.docent.cli.common.Progress;
import dev.docent.cli.common.Text;
import dev.docent.cli.transfer.BulkReader.Found;
import dev.docent.cli.transfer.BulkReader.Wanted;
import dev.docent.config.ConfigAccount;
import dev.docent.core.DocentClient;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Permissions;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.queue.QueueAccount;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.Stat;

/** What an import has to do, from comparing the file with the tree. Making it only reads. */
final class ImportPlan {
  /** The most by which a version or a counter is raised. ZooKeeper can only count up to it. */
  static final int MAX_RAISE = 1_000_000;

  /** A node of the file that is in the tree already. */
  record Present(int version, boolean sameData, boolean sameAcl) {
    /** Perhaps the work of an earlier run, with an ACL that shuts this user out. */
    static final Present SEALED = new Present(Integer.MAX_VALUE, true, true);
  }

  private static final Pattern CONFIG_FOLDER =
      Pattern.compile(
          "(.+)/%s(/%s)?"
              .formatted(Pattern.quote(ConfigAccount.HISTORY), ConfigAccount.SUBSCRIBERS));

  private final DocentClient client;
  private final BulkReader reader;
  private final Archive archive;
  private final Map<String, Present> present = new HashMap<>();
  private final Set<String> withoutHistory = new HashSet<>();
  private final Map<String, Integer> configVersions = new HashMap<>();
  private final ListMultimap<String, Stored> folders = ArrayListMultimap.create();
  private final Set<String> foldersMadeEarly = new HashSet<>();
  private final Set<String> inUse = new HashSet<>();
  private final List<String> overwritten = new ArrayList<>();
  private final List<String> caveats = new ArrayList<>();
  private final Map<String, Long> generators = new LinkedHashMap<>();
  private long created;
  private long unchanged;
  private long sealed;
  private long compared;

  ImportPlan(DocentClient client, Archive archive) {
    this.client = client;
    this.archive = archive;
    reader = new BulkReader(client);
  }

  void make(Progress progress) throws IOException, InterruptedException {
    client.nodes().sync();
    List<Optional<Stat>> headers =
        reader.each(
            archive.headers(),
            (s, path) ->
                Futures.recover(
                    s.stat(path),
                    RefusedException.class,
                    refused -> completedFuture(Optional.of(new Stat()))));
    for (int i = 0; i < headers.size(); i++) {
      if (headers.get(i).isPresent()) {
        inUse.add(ZPaths.parent(archive.headers().get(i)));
      }
    }
    archive.forEach(
        batch -> {
          compare(batch);
          for (Stored node : batch) {
            judge(node);
          }
          compared += batch.size();
          progress.show("Comparing", compared, archive.size());
        });
    if (sealed > 0) {
      caveats.add(
          "Left as they are, since this user may not read them: %s."
              .formatted(Text.count(sealed, "node")));
    }
  }

  Optional<Present> presentAt(String path) {
    return Optional.ofNullable(present.get(path));
  }

  /** Whether it is part of a config's history that would not match the value. */
  boolean skips(String path) {
    String folder = path.endsWith("/" + ConfigAccount.HISTORY) ? path : ZPaths.parent(path);
    if (!folder.endsWith("/" + ConfigAccount.HISTORY)) {
      return false;
    }
    String config = ZPaths.parent(folder);
    String name = ZPaths.name(path);
    // An export that ran beside a publisher may have versions that are later than its value.
    return withoutHistory.contains(config)
        || (name.matches("\\d{10}(-\\d+)?")
            && Long.parseLong(name.substring(0, 10))
                > configVersions.getOrDefault(config, Integer.MAX_VALUE));
  }

  /** The folders to create with a config, since its subscribers make any that they find missing. */
  List<Stored> foldersOf(String config) {
    return folders.get(config);
  }

  boolean isMadeWithItsConfig(String path) {
    return foldersMadeEarly.contains(path);
  }

  int versionOf(Stored node) {
    return withoutHistory.contains(node.path()) ? 0 : node.version();
  }

  List<String> overwritten() {
    return overwritten;
  }

  long created() {
    return created;
  }

  long unchanged() {
    return unchanged;
  }

  /** What the import cannot promise, in a sentence each. */
  List<String> caveats() {
    return caveats;
  }

  /** The id generators in the file, each with the last zxid that it made ids of. */
  Map<String, Long> generators() {
    return generators;
  }

  private void compare(List<Stored> batch) throws InterruptedException {
    Map<String, Stored> possible = new LinkedHashMap<>();
    for (Stored node : batch) {
      String parent = ZPaths.parent(node.path());
      if (node.path().equals(archive.top())
          || present.containsKey(parent)
          || possible.containsKey(parent)) {
        possible.put(node.path(), node);
      }
    }
    List<String> paths = List.copyOf(possible.keySet());
    List<Optional<Permissions>> there =
        reader.each(paths, (s, path) -> permissions(s, requireNonNull(possible.get(path))));
    List<Wanted> alike = new ArrayList<>();
    for (int i = 0; i < paths.size(); i++) {
      Stored node = requireNonNull(possible.get(paths.get(i)));
      there.get(i).ifPresent(found -> compare(node, found, alike));
    }
    for (Optional<Found> read : reader.read(alike)) {
      read.ifPresent(
          found -> compare(requireNonNull(possible.get(found.node().path())), found.node()));
    }
  }

  /** Its data is read only if the length leaves a doubt. */
  private void compare(Stored node, Permissions found, List<Wanted> alike) {
    Stat stat = found.stat();
    if (stat.getEphemeralOwner() != 0) {
      throw new Failure(
          Exit.CONFLICT,
          "%s is an ephemeral node of session %s. Stop its owner, or take it out of the file. Nothing was written."
              .formatted(node.path(), Text.hex(stat.getEphemeralOwner())));
    }
    if (found.acl().isEmpty()
        || (!node.acl().isEmpty()
            && isSameAcl(node, found)
            && !new Access(client.recipes()).mayRead(node.acl()))) {
      present.put(node.path(), Present.SEALED);
      sealed++;
      return;
    }
    boolean sameLength = stat.getDataLength() == node.data().length;
    present.put(
        node.path(),
        new Present(stat.getVersion(), sameLength, node.acl().isEmpty() || isSameAcl(node, found)));
    if (stat.getDataLength() > 0
        && (sameLength || Layouts.lastZxidOfIds(node.data()).isPresent())) {
      alike.add(new Wanted(node.path(), stat, false));
    }
  }

  private void compare(Stored node, Node there) {
    OptionalLong ours = Layouts.lastZxidOfIds(node.data());
    // A generator that knows of later ids than the file does must not forget them.
    boolean same =
        Arrays.equals(node.data(), there.data())
            || (ours.isPresent()
                && Layouts.lastZxidOfIds(there.data()).orElse(-1) > ours.getAsLong());
    present.computeIfPresent(
        node.path(), (path, known) -> new Present(there.version(), same, known.sameAcl));
  }

  private static boolean isSameAcl(Stored node, Permissions found) {
    return Set.copyOf(node.acl()).equals(Set.copyOf(found.acl()));
  }

  /** No entries stand for a node that the file's own ACL keeps this user from reading. */
  private CompletableFuture<Optional<Permissions>> permissions(Scope s, Stored node) {
    return Futures.recover(
        s.permissions(node.path()),
        RefusedException.class,
        refused ->
            node.acl().isEmpty() || new Access(s.recipes()).mayRead(node.acl())
                ? failedFuture(refused)
                : completedFuture(Optional.of(new Permissions(List.of(), new Stat()))));
  }

  private void judge(Stored node) throws InterruptedException {
    String path = node.path();
    if (archive.has(ZPaths.child(path, ConfigAccount.HISTORY)) || node.version() != 0) {
      judgeHistory(node);
    }
    if (node.next() > MAX_RAISE) {
      caveats.add(
          "%s had numbered %,d children, more than can be counted up to. New sequential children there may sort before the copied ones, or collide with them."
              .formatted(path, node.next()));
    }
    Layouts.lastZxidOfIds(node.data()).ifPresent(zxid -> generators.put(path, zxid));
    if (skips(path)) {
      return;
    }
    Present there = present.get(path);
    if (there == null || !there.sameData) {
      checkNotInUse(path);
    }
    if (there == null) {
      created++;
      Matcher folder = CONFIG_FOLDER.matcher(path);
      if (folder.matches()
          && archive.has(folder.group(1))
          && !present.containsKey(folder.group(1))
          && !isMadeWithItsConfig(folder.group(1))) {
        folders.put(folder.group(1), node);
        foldersMadeEarly.add(path);
      }
    } else if (there.sameData && there.sameAcl) {
      unchanged++;
    } else {
      overwritten.add(path);
    }
  }

  private void judgeHistory(Stored config) throws InterruptedException {
    String path = config.path();
    String folder = ZPaths.child(path, ConfigAccount.HISTORY);
    if (config.version() < 0 || config.version() > MAX_RAISE) {
      withoutHistory.add(path);
      caveats.add(
          "%s is copied without its history, since its version is too high to count up to."
              .formatted(path));
    } else if (archive.has(folder)
        && presentAt(path).filter(there -> !there.equals(Present.SEALED)).isPresent()
        && !client.nodes().children(folder).stream()
            .allMatch(
                name ->
                    name.equals(ConfigAccount.SUBSCRIBERS) || archive.has(folder + "/" + name))) {
      withoutHistory.add(path);
      caveats.add(
          "%s has a history of its own, which stays. Only the file's value is imported."
              .formatted(path));
    } else if (archive.has(folder)) {
      configVersions.put(path, config.version());
    }
  }

  /** Mixing the nodes of two queues would lose items, or deliver them again. */
  private void checkNotInUse(String path) {
    for (String above = path;
        !inUse.isEmpty() && !above.equals(ZPaths.ROOT);
        above = ZPaths.parent(above)) {
      String owner = ZPaths.parent(above);
      if (inUse.contains(owner)
          && ZPaths.name(above).matches("items|dead|messages|" + QueueAccount.HEADER)) {
        throw new Failure(
            Exit.CONFLICT,
            "%s is a queue or topic already, and differs from the file's at %s. Delete it, or take it out of the file. Nothing was written."
                .formatted(owner, path));
      }
    }
  }
}
