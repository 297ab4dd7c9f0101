package dev.docent.core;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.recipe.Jackson;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Turns values into a node's bytes and back. It is called from many threads, never ZooKeeper's own.
 * Do not build one on Java deserialization: whoever can write to the tree chooses its input.
 */
public interface Codec<T> {
  byte[] encode(T value);

  /** Throws any runtime exception to say that the bytes are not a valid value. */
  T decode(byte[] bytes);

  /**
   * This codec, except that it neither encodes nor decodes a value that fails the test.
   *
   * @param requirement what the error says, such as "the limit must be positive"
   */
  default Codec<T> validated(Predicate<? super T> test, String requirement) {
    Function<T, T> checked =
        value -> {
          checkArgument(test.test(value), "%s", requirement);
          return value;
        };
    return of(checked.andThen(this::encode), checked.compose(this::decode));
  }

  static <T> Codec<T> of(Function<? super T, byte[]> encode, Function<byte[], ? extends T> decode) {
    return new Codec<>() {
      @Override
      public byte[] encode(T value) {
        return encode.apply(value);
      }

      @Override
      public T decode(byte[] bytes) {
        return decode.apply(bytes);
      }
    };
  }

  static Codec<byte[]> bytes() {
    return of(byte[]::clone, byte[]::clone);
  }

  /** UTF-8 text, exactly as written. Bytes that are not UTF-8 are rejected. */
  static Codec<String> text() {
    return of(text -> text.getBytes(UTF_8), Codec::strictUtf8);
  }

  /**
   * A {@code .properties} file in UTF-8, as an immutable map sorted by key. Unlike {@link
   * java.util.Properties}, it ignores a byte order mark and blanks at the end of a line, and
   * rejects a key that is given two different values.
   */
  static Codec<Map<String, String>> properties() {
    return new PropertiesCodec();
  }

  /**
   * JSON, bound to a record or bean by Jackson. {@link JsonCodec} has the rules, and forms for
   * generic types and your own mapper.
   *
   * @throws IllegalStateException if {@code jackson-databind} is not on the class path
   */
  static <T> Codec<T> json(Class<T> type) {
    Jackson.require("Codec.json");
    return JsonCodec.of(type);
  }

  private static String strictUtf8(byte[] bytes) {
    ByteBuffer input = ByteBuffer.wrap(bytes);
    try {
      return UTF_8.newDecoder().decode(input).toString();
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException(
          "byte " + (input.position() + 1) + " is not UTF-8. Save the text as UTF-8.", e);
    }
  }
}
