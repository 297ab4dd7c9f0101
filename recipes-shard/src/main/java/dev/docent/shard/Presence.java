package dev.docent.shard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.Node;
import java.util.BitSet;
import java.util.Optional;
import java.util.SortedMap;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A member's ephemeral node, which is the one record of what it holds.
 *
 * @param name the member's id, and an ending that is never used again
 * @param joinedAt its {@code czxid}
 * @param tokens of the shards that it holds
 */
record Presence(
    String name,
    long joinedAt,
    long session,
    String address,
    Profile profile,
    boolean draining,
    SortedMap<Integer, Long> tokens,
    BitSet held) {
  /** Stands for the zxid of the write that claims a shard, which that write cannot know. */
  static final long THIS_WRITE = 0;

  private static final String FORMAT = "docent-shard-member 1";
  private static final Pattern NAME = Pattern.compile("(?s).+@[0-9a-f-]{36}");

  static String nameOf(String id, UUID once) {
    return id + "@" + once;
  }

  static boolean isName(String name) {
    return NAME.matcher(name).matches();
  }

  static String idIn(String name) {
    return name.substring(0, name.lastIndexOf('@'));
  }

  /** Empty for a child that is no member. */
  static Optional<Presence> of(Node node) {
    // One that was overwritten may be a member's, whose leases are still valid.
    boolean mayBeOurs = node.version() > 0 || Lines.isInAnyVersion(node, FORMAT);
    return isName(node.name()) && node.stat().getEphemeralOwner() != 0 && mayBeOurs
        ? Optional.of(Lines.read(node, FORMAT, lines -> parse(node, lines)))
        : Optional.empty();
  }

  static byte[] encode(
      String address, Profile profile, boolean draining, SortedMap<Integer, Long> tokens) {
    String about =
        Lines.line("address", address) + profile.encode() + Lines.line("draining", draining);
    return (FORMAT + about + Lines.grouped("held", tokens)).getBytes(UTF_8);
  }

  String id() {
    return idIn(name);
  }

  Stream<ShardOwner> owned() {
    String id = id();
    return tokens.entrySet().stream()
        .map(held -> new ShardOwner(held.getKey(), id, address, held.getValue()));
  }

  private static Presence parse(Node node, Lines lines) {
    SortedMap<Integer, Long> tokens = lines.byShard("held", Long::valueOf);
    tokens.replaceAll((shard, token) -> token == THIS_WRITE ? node.stat().getMzxid() : token);
    BitSet held = new BitSet();
    tokens.keySet().forEach(held::set);
    return new Presence(
        node.name(),
        node.stat().getCzxid(),
        node.stat().getEphemeralOwner(),
        lines.text("address"),
        Profile.of(lines),
        Boolean.parseBoolean(lines.text("draining")),
        tokens,
        held);
  }
}
