package dev.docent.membership;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.core.Codec;
import dev.docent.core.JsonCodec;
import java.util.Optional;

/** What an instance's payload means to the Curator and Spring Cloud processes that read it. */
final class Payloads {
  static final String CLASS = "@class";

  /** It keeps every digit, and takes a repeated field as Curator does. */
  static final Codec<JsonNode> TREE =
      JsonCodec.of(
          JsonMapper.builder()
              .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
              .enable(
                  DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                  DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
              .nodeFactory(new JsonNodeFactory(true))
              .build(),
          JsonNode.class);

  private static final String SPRING =
      "org.springframework.cloud.zookeeper.discovery.ZookeeperInstance";
  private static final String METADATA = "metadata";
  private static final String STATUS = "instance_status";
  private static final String UP = "UP";

  private Payloads() {}

  static JsonNode parse(String json) {
    return TREE.decode(json.getBytes(UTF_8));
  }

  static String normalized(String json) {
    return parse(json).toString();
  }

  /** Curator casts each payload to its reader's class, and one that fails ends the whole query. */
  static void checkNamesItsClass(String json) {
    JsonNode payload = parse(json);
    // Any other pair could as well be a plain list.
    boolean canNameOne = payload.isObject() || payload.path(1).isArray();
    checkArgument(
        payload.isNull() || (canNameOne && classOf(payload).isPresent()),
        "This payload names no class, so Curator and Spring Cloud processes would fail to read any instance of the service. Add the \"@class\" that they expect, or use payload() or metadata(); if no reader expects a class, use uncheckedPayloadJson().");
  }

  /**
   * Jackson names an object's class in a field, and another value's ahead of it in a pair. The four
   * classes that JSON has a notation for go unnamed.
   */
  static Optional<String> classOf(JsonNode payload) {
    String name =
        switch (payload.getNodeType()) {
          case STRING -> String.class.getName();
          case BOOLEAN -> Boolean.class.getName();
          case NUMBER -> (payload.isIntegralNumber() ? Integer.class : Double.class).getName();
          case ARRAY -> payload.size() == 2 ? payload.get(0).textValue() : null;
          default -> payload.path(CLASS).textValue();
        };
    return Optional.ofNullable(name).filter(text -> !text.isBlank());
  }

  /** The class, but for the JDK's collections, whose readers ask only for the interface. */
  static Optional<String> kindOf(String json) {
    return classOf(parse(json))
        .map(name -> name.replaceFirst("^java\\.util\\..*(Map|List|Set).*", "java.util.$1"));
  }

  /** Spring Cloud calls only those instances whose status is absent or up. */
  static boolean isDrained(String json) {
    return json.contains(STATUS) && isDrained(parse(json));
  }

  /** The payload with Spring Cloud's status in line with the flag; any other as it is. */
  static String withStatus(String json, boolean enabled) {
    if (!(parse(json) instanceof ObjectNode payload)
        || isDrained(payload) != enabled
        || !(payload.path(METADATA).has(STATUS) || SPRING.equals(payload.path(CLASS).asText()))) {
      return json;
    }
    ObjectNode metadata =
        payload.get(METADATA) instanceof ObjectNode present ? present : payload.putObject(METADATA);
    metadata.put(STATUS, enabled ? UP : "OUT_OF_SERVICE");
    return payload.toString();
  }

  private static boolean isDrained(JsonNode payload) {
    String status = payload.path(METADATA).path(STATUS).textValue();
    return status != null && !status.isBlank() && !status.equalsIgnoreCase(UP);
  }
}
