package dev.docent.cli.recipes;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.util.Optional;
import java.util.stream.Stream;

/** That a value which replaces a JSON object or array is JSON too, and no laxer in its syntax. */
final class JsonRule {
  private static final ObjectReader STANDARD =
      new JsonMapper().reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** As {@code Codec.json} reads it. Other subscribers may not, so only where it is in use. */
  private static final ObjectReader COMMENTED =
      STANDARD.withFeatures(
          JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA);

  private final ObjectReader reader;

  private JsonRule(ObjectReader syntax) {
    reader = syntax.with(StreamReadFeature.STRICT_DUPLICATE_DETECTION);
  }

  /** Empty for any other value, since a number or a word need not be meant as JSON. */
  static Optional<JsonRule> setBy(byte[] value) {
    return Stream.of(STANDARD, COMMENTED)
        .filter(syntax -> isDocument(syntax, value))
        .findFirst()
        .map(JsonRule::new);
  }

  /** Where and why a value breaks the rule. */
  Optional<String> faultIn(byte[] value) {
    try {
      return reader.readTree(value).isMissingNode() ? Optional.of("it is empty") : Optional.empty();
    } catch (JsonProcessingException e) {
      var at = e.getLocation();
      return Optional.of(
          (at == null ? "" : "line %d, column %d: ".formatted(at.getLineNr(), at.getColumnNr()))
              + e.getOriginalMessage().replaceFirst("(?s)\\s*\\([^(]*(\\[Source:|Feature).*", ""));
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static boolean isDocument(ObjectReader syntax, byte[] value) {
    try {
      return syntax.readTree(value).isContainerNode();
    } catch (IOException notJson) {
      return false;
    }
  }
}
