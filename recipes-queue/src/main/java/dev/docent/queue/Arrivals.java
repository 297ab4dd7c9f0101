package dev.docent.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The lanes that the latest puts went to, so that a consumer need not look in the others. The
 * producers of a priority or delay queue take turns, and each keeps this up as it puts. It is only
 * a hint: Docent 0.1.0 does not write it, and consumers then look everywhere.
 *
 * @param from it is complete since {@link Tally#ADDED} had this count
 * @param latest newest first
 */
record Arrivals(int from, List<Arrival> latest) {
  private static final int MAX_BYTES = 1024;
  private static final Pattern LINE =
      Pattern.compile("^(-?\\d{1,10}) ((?:/[-a-z0-9]+)*)$", Pattern.MULTILINE);

  /**
   * @param count {@link Tally#ADDED} after the lane's last put
   * @param lane below the top one
   */
  record Arrival(int count, String lane) {
    String line() {
      return count + " " + lane + "\n";
    }
  }

  static Arrivals of(Tally.Reading counts) {
    List<Arrival> lines =
        LINE.matcher(counts.parent().filter(counts::wasSetByLastPut).map(Node::text).orElse(""))
            .results()
            .map(line -> new Arrival((int) Long.parseLong(line.group(1)), line.group(2)))
            .toList();
    int last = lines.size() - 1;
    return last < 0
        ? new Arrivals(counts.count(Tally.ADDED), List.of())
        : new Arrivals(lines.get(last).count, lines.subList(0, last));
  }

  /** The lanes that have had a put since that count, if that is known. */
  Optional<List<String>> since(int count) {
    return count - from < 0
        ? Optional.empty()
        : Optional.of(latest.stream().filter(a -> a.count - count > 0).map(Arrival::lane).toList());
  }

  /** What to store with a put to those lanes. The last line has {@link #from}, and no lane. */
  byte[] after(int count, List<String> lanes) {
    List<Arrival> all = new ArrayList<>();
    lanes.forEach(lane -> all.add(new Arrival(count, lane)));
    latest.stream().filter(earlier -> !lanes.contains(earlier.lane)).forEach(all::add);
    StringBuilder text = new StringBuilder();
    int kept = 0;
    while (kept < all.size() && text.length() < MAX_BYTES) {
      text.append(all.get(kept++).line());
    }
    int completeFrom = kept < all.size() ? all.get(kept).count : from;
    return text.append(new Arrival(completeFrom, "").line()).toString().getBytes(UTF_8);
  }
}
