package dev.docent.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Ints;
import dev.docent.core.recipe.ZPaths;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a subscriber's ephemeral node. It says all but the reason for a refusal, so that one
 * listing and one watch cover a whole fleet.
 */
record ReportName(String subscriber, Verdict.Write write, boolean applied) {
  private static final Pattern FORM =
      Pattern.compile(
          "((?:[\\w.*+-]|%\\p{XDigit}{2})*+),(-?\\d+),([\\w-]+),\\w+,(applied|refused)");

  static String folderOf(String configPath) {
    return ZPaths.child(History.pathOf(configPath), ConfigAccount.SUBSCRIBERS);
  }

  static Optional<ReportName> parse(String name) {
    Matcher parts = FORM.matcher(name);
    return Optional.ofNullable(parts.matches() ? Ints.tryParse(parts.group(2)) : null)
        .map(
            version ->
                new ReportName(
                    URLDecoder.decode(parts.group(1), UTF_8),
                    new Verdict.Write(version, parts.group(3)),
                    parts.group(4).equals("applied")));
  }

  /**
   * @param id random, so that no name is used twice
   */
  String withId(long id) {
    return String.join(
        ",",
        URLEncoder.encode(subscriber, UTF_8),
        Integer.toString(write.version()),
        write.stamp(),
        Long.toHexString(id),
        applied ? "applied" : "refused");
  }
}
