package dev.docent.core.recipe.parts;

import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import dev.docent.core.Transaction;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.data.Stat;

/**
 * One segment of a {@link SegmentedLog}: {@code seg-<number>-<id>}, whose entries are the
 * sequential nodes {@code item-1} to {@code item-<size>}.
 *
 * <p>A segment is born with a <i>stopper</i>, an empty node named as the entry after its last. The
 * create that would overfill the segment collides with it, so writers need not agree on anything.
 *
 * @param id random, so that no entry's path is ever used twice, even if the log is made anew
 */
public record LogSegment(String path, long number, String id, int size) {
  private static final String ENTRY = "item-";
  private static final int DIGITS = 10;
  private static final Pattern NAME = Pattern.compile("seg-(\\d{10})-([0-9a-z]+)");

  static LogSegment fresh(SegmentedLog log, long number, RandomGenerator random) {
    String id = Long.toUnsignedString(random.nextLong(), Character.MAX_RADIX);
    String name = "seg-" + padded(number) + "-" + id;
    return new LogSegment(ZPaths.child(log.path(), name), number, id, log.segmentSize());
  }

  static Optional<LogSegment> parse(SegmentedLog log, String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        ? Optional.of(
            new LogSegment(
                ZPaths.child(log.path(), name),
                Long.parseLong(parts.group(1)),
                parts.group(2),
                log.segmentSize()))
        : Optional.empty();
  }

  /** The number in an entry's name or path. */
  public static int numberOf(String entry) {
    return Integer.parseInt(entry, entry.length() - DIGITS, entry.length(), 10);
  }

  /** The path of an entry, counted from 1. */
  public String entry(int index) {
    return entryPrefix() + padded(index);
  }

  /** The place of an entry in its log, counted from 0. */
  public long position(int index) {
    return number * size + index - 1;
  }

  /** The entries among the segment's children, lowest first. */
  public List<Integer> entriesIn(Collection<String> names) {
    List<Integer> entries = new ArrayList<>();
    for (String name : names) {
      Integer index = name.startsWith(ENTRY) ? Ints.tryParse(name.substring(ENTRY.length())) : null;
      if (index != null && index >= 1 && index <= size) {
        entries.add(index);
      }
    }
    entries.sort(null);
    return entries;
  }

  /** How many entries were ever appended. */
  public int appended(Stat stat) {
    return Math.min(size, Listing.everCreated(stat) - 1);
  }

  /** How many entries are there now. */
  public int remaining(Stat stat) {
    return stat.getNumChildren() - 1;
  }

  /** Deletes the segment, and fails if an entry is left in it. */
  public Transaction removal() {
    return new Transaction().delete(stopper()).delete(path);
  }

  String entryPrefix() {
    return path + "/" + ENTRY;
  }

  String stopper() {
    return entry(size + 1);
  }

  private static String padded(long number) {
    return Strings.padStart(Long.toString(number), DIGITS, '0');
  }
}
