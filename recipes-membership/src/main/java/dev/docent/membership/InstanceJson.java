package dev.docent.membership;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Curator's service-discovery JSON. It is read as a plain tree, so no class that it names is ever
 * loaded.
 */
final class InstanceJson {
  private static final Pattern URI_PART = Pattern.compile("\\{([^{}]+)}|[^{]+|\\{");

  private InstanceJson() {}

  static byte[] encode(ServiceInstance instance) {
    ServiceInstance.Builder fields = instance.fields;
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("name", fields.name)
        .put("id", fields.id)
        .put("address", fields.address)
        .put("port", fields.port)
        .put("sslPort", fields.sslPort);
    json.set("payload", instance.payloadJson().map(Payloads::parse).orElse(null));
    json.put("registrationTimeUTC", instance.registeredAt().toEpochMilli());
    json.put("serviceType", "DYNAMIC");
    json.set("uriSpec", instance.uriSpec().map(InstanceJson::uriParts).orElse(null));
    // Only when they say something, since old Curator readers fail on a field that they lack.
    if (!fields.enabled) {
      json.put("enabled", false);
    }
    // Not in the payload, which a Curator reader casts to a class of its own.
    if (!fields.metadata.isEmpty()) {
      fields.metadata.forEach(json.putObject("metadata")::put);
    }
    return Payloads.TREE.encode(json);
  }

  static ServiceInstance decode(byte[] bytes) {
    JsonNode json = Payloads.TREE.decode(bytes);
    String name = text(json, "name");
    String id = text(json, "id");
    if (name == null || id == null) {
      throw new IllegalArgumentException("a service instance needs a \"name\" and an \"id\"");
    }
    JsonNode enabled = field(json, "enabled", JsonNode::isBoolean, "true or false");
    var fields = new ServiceInstance.Builder(name, id, json.path("registrationTimeUTC").asLong());
    fields.address = text(json, "address");
    fields.port = port(json, "port");
    fields.sslPort = port(json, "sslPort");
    fields.payloadJson = json.hasNonNull("payload") ? json.get("payload").toString() : null;
    fields.uriSpec = json.hasNonNull("uriSpec") ? uriTemplate(json.get("uriSpec")) : null;
    fields.enabled = enabled == null || enabled.booleanValue();
    // Not properties(), which Jackson has only since 2.15.
    for (String key : ImmutableList.copyOf(json.path("metadata").fieldNames())) {
      JsonNode value = json.get("metadata").get(key);
      fields.metadata(key, value.isTextual() ? value.textValue() : value.toString());
    }
    return new ServiceInstance(fields);
  }

  static String fillIn(String uriTemplate, Function<String, @Nullable Object> variables) {
    return URI_PART
        .matcher(uriTemplate)
        .results()
        .map(part -> part.group(1) == null ? part.group() : variables.apply(part.group(1)))
        .map(value -> Objects.toString(value, ""))
        .collect(joining());
  }

  private static JsonNode uriParts(String template) {
    ObjectNode spec = JsonNodeFactory.instance.objectNode();
    ArrayNode parts = spec.putArray("parts");
    for (MatchResult part : URI_PART.matcher(template).results().toList()) {
      boolean variable = part.group(1) != null;
      parts.addObject().put("value", part.group(variable ? 1 : 0)).put("variable", variable);
    }
    return spec;
  }

  private static String uriTemplate(JsonNode spec) {
    StringBuilder template = new StringBuilder();
    for (JsonNode part : spec.path("parts")) {
      String value = part.path("value").asText();
      template.append(part.path("variable").asBoolean() ? "{" + value + "}" : value);
    }
    return template.toString();
  }

  private static @Nullable String text(JsonNode json, String name) {
    JsonNode value = field(json, name, JsonNode::isTextual, "text");
    return value == null ? null : value.textValue();
  }

  private static @Nullable Integer port(JsonNode json, String name) {
    JsonNode value = field(json, name, JsonNode::isInt, "a whole number");
    return value == null ? null : value.intValue();
  }

  private static @Nullable JsonNode field(
      JsonNode json, String name, Predicate<JsonNode> hasItsType, String type) {
    if (!json.hasNonNull(name)) {
      return null;
    }
    checkArgument(hasItsType.test(json.get(name)), "\"%s\" must be %s", name, type);
    return json.get(name);
  }
}
