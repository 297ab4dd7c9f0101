package dev.docent.config;

import static java.util.stream.Collectors.toSet;

import dev.docent.core.Node;
import dev.docent.core.NodeOptions;
import dev.docent.core.RefusedException;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.ZPaths;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.Stat;

/**
 * The layout of a config's history, as one read found it. {@code P/.history} holds a {@link
 * HistoryHeader}. Each numbered child holds that version's bytes.
 *
 * <p>One more child, the pin, has a name that is never reused. {@code P} cannot be deleted while it
 * stands, so a write that checks it cannot land on a successor that has reached the same version.
 */
final class History {
  static final String NAME = ConfigAccount.HISTORY;
  static final int MAX_KEPT = 1000;
  private static final String PIN = "pin-";
  private static final Pattern ENTRY = Pattern.compile("([0-4]\\d{9})(?:-(\\d{1,18}))?");

  /** An entry made later than the write that it records carries that write's time in its name. */
  record Entry(String path, int version, OptionalLong time) {
    StoredValue read(long lineage, Node copy) {
      return new StoredValue(lineage, version, timeOf(copy.stat()), copy.buffer());
    }

    long timeOf(Stat copy) {
      return time.orElse(copy.getCtime());
    }
  }

  private final String path;
  private final boolean exists;
  private final Optional<HistoryHeader> header;
  private final List<String> names;
  private final Optional<String> pin;
  private final List<Entry> newestFirst;

  /** Versions wrap around at 2^31, so they are ordered by their distance from the current one. */
  History(String configPath, int current, Optional<Node> node, List<String> names) {
    this.path = pathOf(configPath);
    exists = node.isPresent();
    header = exists ? node.flatMap(HistoryHeader::parse) : Optional.of(HistoryHeader.INITIAL);
    this.names = names;
    pin = names.stream().filter(name -> name.startsWith(PIN)).findAny();
    newestFirst =
        names.stream()
            .map(ENTRY::matcher)
            .filter(Matcher::matches)
            .map(this::parse)
            .sorted(Comparator.comparingInt(entry -> current - entry.version))
            .toList();
  }

  static String pathOf(String configPath) {
    return ZPaths.child(configPath, NAME);
  }

  String path() {
    return path;
  }

  List<String> childPaths() {
    return names.stream().map(name -> ZPaths.child(path, name)).toList();
  }

  /** How many earlier versions to keep: what this publisher asks for, else what is stored. */
  int limit(OptionalInt wanted) {
    return wanted.orElse(header().keep());
  }

  Map<Integer, String> publishers() {
    return header.map(HistoryHeader::publishers).orElse(Map.of());
  }

  HistoryHeader keeping(int limit) {
    return new HistoryHeader(limit, publishers());
  }

  /** The header that goes with a new version, after {@link #prune}. */
  HistoryHeader signed(int limit, int version, String publisher) {
    Map<Integer, String> names = new HashMap<>(publishers());
    names
        .keySet()
        .retainAll(newestFirst.stream().limit(limit).map(Entry::version).collect(toSet()));
    names.put(version, publisher);
    return new HistoryHeader(limit, names);
  }

  List<Entry> newestFirst() {
    return newestFirst;
  }

  List<Entry> before(int version) {
    return newestFirst.stream().filter(entry -> version - entry.version > 0).toList();
  }

  boolean has(int version) {
    return newestFirst.stream().anyMatch(entry -> entry.version == version);
  }

  boolean isAheadOf(int version) {
    return !newestFirst.isEmpty() && newestFirst.get(0).version - version > 0;
  }

  boolean isPinned() {
    return pin.isPresent();
  }

  /** Creates the history's node or stores another header in it. */
  Transaction store(HistoryHeader wanted, NodeOptions options) {
    if (!exists) {
      return new Transaction().create(path, wanted.encode(), options);
    }
    return wanted.equals(header())
        ? new Transaction()
        : new Transaction().set(path, wanted.encode());
  }

  /** As {@link #store}, and it checks the pin or makes one. */
  Transaction prepare(Supplier<UUID> ids, HistoryHeader wanted, NodeOptions options) {
    Transaction steps = store(wanted, options);
    if (pin.isPresent()) {
      return steps.check(ZPaths.child(path, pin.get()));
    }
    return steps.create(ZPaths.child(path, PIN + ids.get()), new byte[0], options);
  }

  /** Records a version in the transaction that writes it. */
  Transaction record(int version, byte[] data, NodeOptions options) {
    return new Transaction().create(entryPath(version), data, options);
  }

  /** Records a version that was written without an entry. */
  Transaction adopt(StoredValue value, NodeOptions options) {
    return new Transaction()
        .create(entryPath(value.version()) + "-" + value.time(), value.data(), options);
  }

  /** Deletes all but the newest entries. */
  Transaction prune(int limit) {
    Transaction steps = new Transaction();
    newestFirst.stream().skip(limit).forEach(entry -> steps.delete(entry.path));
    return steps;
  }

  private String entryPath(int version) {
    return ZPaths.child(path, String.format(Locale.ROOT, "%010d", Integer.toUnsignedLong(version)));
  }

  private Entry parse(Matcher name) {
    String time = name.group(2);
    return new Entry(
        ZPaths.child(path, name.group()),
        (int) Long.parseLong(name.group(1)),
        time == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(time)));
  }

  HistoryHeader header() {
    return header.orElseThrow(
        () ->
            new RefusedException(
                "%s is not a history in format %s. Upgrade Docent if a later version wrote it, or else delete it."
                    .formatted(path, HistoryHeader.FORMAT)));
  }
}
