package dev.docent.cli.inspect;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Text;
import dev.docent.core.DocentClient;
import dev.docent.core.LineAccount;
import dev.docent.core.RefusedException;
import dev.docent.lock.SemaphoreAccount;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The locks, semaphores and elections that are in use below a path, as far as a bounded search
 * finds them.
 *
 * @param unread how many more were found than were read
 * @param complete whether every node was looked at
 */
record LocksBelow(List<Finding> locks, int unread, boolean complete) {
  private static final int MAX_REQUESTS = 50_000;
  private static final int MAX_LOCKS = 100;
  private static final int MAX_CONTENDERS = 5;

  static LocksBelow search(DocentClient client, String top) throws InterruptedException {
    RecipeSearch.Result search = new RecipeSearch(client, top, MAX_REQUESTS).latest();
    Inspection inspection = new Inspection(client);
    List<String> lines = search.lines().stream().sorted().toList();
    Set<String> seen = new HashSet<>(Set.of(top));
    List<Finding> locks = new ArrayList<>();
    boolean complete = search.complete() && search.readable();
    for (String line : lines.stream().limit(MAX_LOCKS).toList()) {
      try {
        String owner = inspection.ownerOf(line);
        if (!seen.add(owner)) {
          continue;
        }
        if (owner.equals(line)) {
          LineAccount.of(client, line, MAX_CONTENDERS).forEach(l -> locks.add(LineFindings.of(l)));
        } else {
          SemaphoreAccount.of(client, owner, MAX_CONTENDERS)
              .map(LineFindings::of)
              .ifPresent(locks::add);
        }
      } catch (RefusedException unreadable) {
        complete = false;
      }
    }
    locks.removeIf(lock -> lock.entries().isEmpty());
    return new LocksBelow(locks, Math.max(0, lines.size() - MAX_LOCKS), complete);
  }

  /** The path's own finding, followed by these. */
  List<String> words(Finding top) {
    List<String> words = new ArrayList<>(top.words());
    if (!locks.isEmpty()) {
      words.add("In use below it:");
    } else if (top.kind().equals("node") && complete && unread == 0) {
      words.add("No lock is held there or below.");
    }
    locks.forEach(lock -> lock.words().forEach(line -> words.add("  " + line)));
    if (unread > 0) {
      words.add("  and up to " + Text.count(unread, "more lock"));
    }
    if (!complete) {
      words.add(
          "Some of what is below it was not searched: it is too large, or closed to this user. Inspect a deeper path.");
    }
    return words;
  }

  ObjectNode json(Finding top) {
    return top.json()
        .put("searchedAll", complete)
        .put("locksUnread", unread)
        .set("locksBelow", Json.array(locks, Finding::json));
  }
}
