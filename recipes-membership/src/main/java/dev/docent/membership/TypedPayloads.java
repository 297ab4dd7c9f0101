package dev.docent.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.PolymorphicTypeValidator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.docent.core.JsonCodec;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Payloads as objects, in the JSON that Curator has for them. The reader chooses the class: a name
 * in the JSON is only compared.
 */
final class TypedPayloads {
  /** Covers the fields that an application's own annotations type by class name. */
  @SuppressWarnings("serial")
  private static final class OnlyAsDeclared extends PolymorphicTypeValidator.Base {
    @Override
    public Validity validateSubClassName(MapperConfig<?> config, JavaType declared, String name) {
      return declared.getRawClass().getName().equals(name) ? Validity.ALLOWED : Validity.DENIED;
    }
  }

  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .polymorphicTypeValidator(new OnlyAsDeclared())
          .findAndAddModules()
          .build();

  private TypedPayloads() {}

  /** The class to name for a value. A reader cannot make a collection of a hidden class. */
  static String nameFor(Object value) {
    Class<?> type = value instanceof Enum<?> one ? one.getDeclaringClass() : value.getClass();
    if (!isCollection(type) || Modifier.isPublic(type.getModifiers())) {
      return type.getName();
    } else if (value instanceof Map) {
      return "java.util.LinkedHashMap";
    }
    return value instanceof Set ? "java.util.LinkedHashSet" : "java.util.ArrayList";
  }

  static String write(Object value, String className) {
    JsonNode plain =
        Payloads.parse(new String(JsonCodec.of(MAPPER, Object.class).encode(value), UTF_8));
    if (plain instanceof ObjectNode fields) {
      ObjectNode named = MAPPER.createObjectNode().put(Payloads.CLASS, className);
      return named.setAll(fields.<ObjectNode>without(Payloads.CLASS)).toString();
    }
    return plain.isValueNode() && Payloads.classOf(plain).equals(Optional.of(className))
        ? plain.toString()
        : MAPPER.createArrayNode().add(className).add(plain).toString();
  }

  /** Empty for a payload of another class or shape. A collection is told by its shape alone. */
  static <T> Optional<T> read(String json, Class<T> type, String className) {
    JsonNode payload = Payloads.parse(json);
    Optional<String> named = Payloads.classOf(payload);
    if (!isCollection(type) && !named.equals(Optional.of(className))) {
      return Optional.empty();
    }
    if (payload instanceof ObjectNode fields && isCollection(type)) {
      fields.remove(Payloads.CLASS);
    }
    JsonNode value = payload.isArray() && named.isPresent() ? payload.get(1) : payload;
    try {
      return Optional.ofNullable(MAPPER.readValue(value.toString(), type));
    } catch (InvalidDefinitionException e) {
      throw new IllegalArgumentException(
          "Jackson cannot make a %s: %s".formatted(type.getName(), e.getOriginalMessage()), e);
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static boolean isCollection(Class<?> type) {
    return Map.class.isAssignableFrom(type) || Collection.class.isAssignableFrom(type);
  }
}
