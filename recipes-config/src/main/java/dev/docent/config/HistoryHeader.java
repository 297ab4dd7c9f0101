package dev.docent.config;

import com.google.common.primitives.Ints;
import dev.docent.core.Codec;
import dev.docent.core.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The data of a history's own node. Publishers' names are here, and not in the entries, whose names
 * and bytes must stay as earlier releases read them.
 *
 * @param keep how many earlier versions are kept
 * @param publishers by version
 */
record HistoryHeader(int keep, Map<Integer, String> publishers) {
  static final String FORMAT = "1";
  static final HistoryHeader INITIAL = new HistoryHeader(20, Map.of());

  private static final String BY = "by.";

  /** Empty if it is not in this format. */
  static Optional<HistoryHeader> parse(Node node) {
    Map<String, String> fields;
    try {
      fields = Codec.properties().decode(node.data());
    } catch (IllegalArgumentException notProperties) {
      return Optional.empty();
    }
    String keep = fields.getOrDefault("keep", "");
    if (!FORMAT.equals(fields.get("format")) || !keep.matches("\\d{1,4}")) {
      return Optional.empty();
    }
    Map<Integer, String> publishers = new HashMap<>();
    fields.forEach(
        (key, name) -> {
          Integer version = key.startsWith(BY) ? Ints.tryParse(key.substring(BY.length())) : null;
          if (version != null) {
            publishers.put(version, name);
          }
        });
    return Optional.of(new HistoryHeader(Integer.parseInt(keep), publishers));
  }

  byte[] encode() {
    Map<String, String> fields = new HashMap<>(Map.of("format", FORMAT, "keep", "" + keep));
    publishers.forEach((version, name) -> fields.put(BY + version, name));
    return Codec.properties().encode(fields);
  }
}
