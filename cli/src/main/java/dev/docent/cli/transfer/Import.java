package dev.docent.cli.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.docent.cli.common.Progress;
import dev.docent.cli.common.Signals;
import dev.docent.core.DocentClient;
import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.queue.QueueAccount;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * Carries out a plan. Every step goes from what is there to what the file says, so a run that
 * failed anywhere can be run again.
 */
final class Import {
  private static final byte[] NO_DATA = {};
  private static final int RAISES_PER_UNIT = 400;
  private static final String SCRATCH = "docent-import";

  private final DocentClient client;
  private final Archive archive;
  private final ImportPlan plan;
  private final Progress progress;
  private final Commits commits;
  private final Access access;
  private final Map<String, Integer> counters = new LinkedHashMap<>();
  private final List<Stored> headers = new ArrayList<>();

  /** Children first, since a parent's ACL may shut this user out. */
  private final Deque<Map.Entry<String, List<ACL>>> lastAcls = new ArrayDeque<>();

  private long written;

  Import(DocentClient client, Archive archive, ImportPlan plan, Progress progress) {
    this.client = client;
    this.archive = archive;
    this.plan = plan;
    this.progress = progress;
    commits = new Commits(client);
    access = new Access(client.recipes());
  }

  void run() throws IOException, InterruptedException {
    archive.forEach(
        batch -> {
          for (Stored node : batch) {
            if (!plan.skips(node.path())) {
              write(node);
            }
            progress.show("Importing", ++written, archive.size());
          }
        });
    commits.flush();
    raiseCounters();
    for (Stored header : headers) {
      open(header);
    }
    commits.flush();
    for (var some : Iterables.partition(lastAcls, BulkReader.WINDOW)) {
      var sent =
          some.stream()
              .map(acl -> client.asyncNodes().setAcl(acl.getKey(), acl.getValue()))
              .toList();
      Signals.await(Futures.all(sent));
    }
  }

  private void write(Stored node) throws InterruptedException {
    String path = node.path();
    ImportPlan.Present there = plan.presentAt(path).orElse(null);
    if (ImportPlan.Present.SEALED.equals(there)) {
      return;
    }
    if (node.next() > 0 && node.next() <= ImportPlan.MAX_RAISE) {
      counters.put(path, node.next());
    }
    if (there == null
        && Layouts.isHeader(path)
        && !path.equals(archive.top())
        && !archive.hasChildrenOf(path)) {
      headers.add(node);
      return;
    }
    int version = plan.versionOf(node);
    if (there == null) {
      if (!plan.isMadeWithItsConfig(path)) {
        create(node, version > 0);
      }
      raiseVersion(path, 0, version, node.data());
    } else {
      boolean behind = there.version() >= 0 && there.version() < version;
      int changed = there.version() + (there.sameData() ? 0 : 1);
      raiseVersion(path, there.version(), behind ? version : changed, node.data());
      if (!there.sameAcl()) {
        lastAcls.push(Map.entry(path, node.acl()));
      }
    }
  }

  private void create(Stored node, boolean toBeSet) throws InterruptedException {
    Transaction unit = creation(node, toBeSet);
    for (Stored folder : plan.foldersOf(node.path())) {
      Transaction next = creation(folder, folder.version() > 0);
      if (!commits.fits(new Transaction().addAll(unit).addAll(next))) {
        commits.add(unit);
        unit = new Transaction();
      }
      unit.addAll(next);
    }
    commits.add(unit);
  }

  private Transaction creation(Stored node, boolean toBeSet) {
    String path = node.path();
    NodeOptions options =
        path.equals(archive.top())
            ? NodeOptions.persistent().withParents()
            : NodeOptions.persistent();
    if (!node.acl().isEmpty()) {
      boolean filled =
          toBeSet
              || node.next() > 0
              || archive.hasChildrenOf(path)
              || path.matches(".*/counts/\\w+-10{0,2}");
      List<ACL> acl = filled ? access.whileFilled(node) : node.acl();
      if (!acl.equals(node.acl())) {
        lastAcls.push(Map.entry(path, node.acl()));
      }
      options = options.withAcl(acl);
    }
    return new Transaction().create(path, node.data(), options);
  }

  /** Each transaction ends with the value, so that no reader sees the empty ones between. */
  private void raiseVersion(String path, int from, int to, byte[] value)
      throws InterruptedException {
    for (int version = from; version - to < 0; ) {
      int start = version;
      Transaction unit =
          largest(
              to - version,
              count -> {
                Transaction sets = new Transaction();
                for (int i = 0; i < count; i++) {
                  sets.set(path, i == count - 1 ? value : NO_DATA, start + i);
                }
                return sets;
              });
      commits.add(unit);
      version += unit.size();
    }
  }

  /** A parent numbers its sequential children by counting all that it has ever had. */
  private void raiseCounters() throws InterruptedException {
    for (List<String> parents : Iterables.partition(counters.keySet(), BulkReader.WINDOW)) {
      List<Optional<Stat>> stats = new BulkReader(client).each(parents, Scope::stat);
      for (int i = 0; i < parents.size(); i++) {
        String scratch = ZPaths.child(parents.get(i), SCRATCH);
        int next = requireNonNull(counters.get(parents.get(i)));
        for (int count = stats.get(i).map(Listing::everCreated).orElse(next); count < next; ) {
          Transaction unit =
              largest(
                  next - count,
                  times -> {
                    Transaction comeAndGo = new Transaction();
                    for (int n = 0; n < times; n++) {
                      comeAndGo.create(scratch, NO_DATA).delete(scratch);
                    }
                    return comeAndGo;
                  });
          commits.add(unit);
          count += unit.size() / 2;
          progress.show("Renumbering", count, next);
        }
      }
    }
  }

  /** Makes a queue's counts agree with the items that were copied, and lets consumers in. */
  private void open(Stored header) throws InterruptedException {
    String queue = ZPaths.parent(header.path());
    if (!header.path().endsWith(QueueAccount.HEADER)
        || !archive.has(ZPaths.child(queue, "counts"))) {
      commits.add(creation(header, false));
      return;
    }
    raiseCount(queue + "/counts/added-", archive.itemsOf(queue));
    raiseCount(queue + "/counts/buried-", archive.deadLettersOf(queue));
    commits.flush();
    // A header that has been set makes consumers look for the items that were claimed at the time.
    Transaction opening = creation(header, true).set(header.path(), header.data());
    if (client.nodes().stat(queue + "/claims").isEmpty()) {
      opening.create(queue + "/claims", NO_DATA);
    }
    commits.add(opening);
  }

  private void raiseCount(String prefix, int count) throws InterruptedException {
    int left = count;
    for (int worth : List.of(100, 10, 1)) {
      int version = client.nodes().stat(prefix + worth).map(Stat::getVersion).orElse(0);
      raiseVersion(prefix + worth, version, left / worth, NO_DATA);
      left %= worth;
    }
  }

  /** As many of those repetitions as fit one transaction. */
  private Transaction largest(int wanted, IntFunction<Transaction> repetitions) {
    int count = Math.min(wanted, RAISES_PER_UNIT);
    Transaction unit = repetitions.apply(count);
    return count == 1 || commits.fits(unit) ? unit : largest(count / 2, repetitions);
  }
}
