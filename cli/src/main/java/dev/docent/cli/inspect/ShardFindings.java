package dev.docent.cli.inspect;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Text;
import dev.docent.shard.ShardAccount;
import dev.docent.shard.ShardAccount.Member;
import dev.docent.shard.ShardAccount.State;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Shards in words. */
final class ShardFindings {
  private static final int LONGEST_RANGES = 60;

  private ShardFindings() {}

  static Finding of(ShardAccount account, int max) {
    List<Member> members = account.members().stream().limit(max).toList();
    long live = account.members().stream().filter(m -> m.state() != State.ABSENT).count();
    StringBuilder summary =
        new StringBuilder(
            "%s over %s"
                .formatted(Text.count(account.count(), "shard"), Text.count(live, "member")));
    if (account.served() < account.count()) {
      summary.append(", shrinking to ").append(account.served());
    }
    summary.append(
        account.unowned().isEmpty() ? ", all owned" : "; nobody owns " + brief(account.unowned()));
    ObjectNode figures =
        Json.object()
            .put("count", account.count())
            .put("served", account.served())
            .put("owned", account.owned())
            .put("unowned", account.unowned())
            .put("planner", account.planner().orElse(null))
            .set("members", Json.array(members, ShardFindings::json));
    return new Finding(
        account.path(),
        "shards",
        summary.toString(),
        members.stream().map(member -> entry(account, member)).toList(),
        account.members().size() - members.size(),
        figures);
  }

  private static Finding.Entry entry(ShardAccount account, Member member) {
    String holds = "holds " + Text.count(member.held(), "shard");
    String state =
        switch (member.state()) {
          case ACTIVE -> holds;
          case DRAINING -> "draining, " + holds;
          case WAITING -> "waits for an earlier member with this id";
          case ABSENT -> "absent, within its grace";
        };
    StringBuilder words = new StringBuilder(member.id() + ": " + state);
    if (member.held() > 0) {
      words.append(" (").append(brief(member.shards())).append(')');
    }
    if (!member.planned().equals(member.shards())) {
      words
          .append(", is to have ")
          .append(member.planned().isEmpty() ? "none" : brief(member.planned()));
    }
    words.append(member.address().isEmpty() ? "" : ", at " + member.address());
    words.append(member.zone().isEmpty() ? "" : ", in zone " + member.zone());
    words.append(member.weight() == 1 ? "" : ", weight " + member.weight());
    boolean plans =
        member.state() != State.WAITING && account.planner().equals(Optional.of(member.id()));
    words.append(plans ? ", the planner" : "");
    return new Finding.Entry(
        member.id(), state, words.toString(), member.held() > 0, member.session());
  }

  private static ObjectNode json(Member member) {
    return Json.object()
        .put("id", member.id())
        .put("state", member.state().name().toLowerCase(Locale.ROOT))
        .put("address", member.address())
        .put("weight", member.weight())
        .put("zone", member.zone())
        .put("held", member.held())
        .put("shards", member.shards())
        .put("planned", member.planned())
        .put("session", member.session() == 0 ? null : Text.hex(member.session()));
  }

  private static String brief(String ranges) {
    return ranges.length() <= LONGEST_RANGES
        ? ranges
        : ranges.substring(0, ranges.lastIndexOf(',', LONGEST_RANGES)) + ",...";
  }
}
