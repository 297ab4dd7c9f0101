package dev.docent.config;

import static java.util.Objects.requireNonNull;

import dev.docent.core.Codec;
import dev.docent.core.InvalidValueException;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One version of a {@link Config}. Its bytes may not be valid if another tool wrote them. */
public final class Revision<T> {
  private final StoredValue stored;
  private final @Nullable T value;
  private final @Nullable InvalidValueException fault;
  private final @Nullable String publisher;

  Revision(StoredValue stored, @Nullable T value, @Nullable InvalidValueException fault) {
    this(stored, value, fault, null);
  }

  private Revision(
      StoredValue stored,
      @Nullable T value,
      @Nullable InvalidValueException fault,
      @Nullable String publisher) {
    this.publisher = publisher;
    this.stored = stored;
    this.value = value;
    this.fault = fault;
  }

  /** For tests of code that takes revisions. It matches no write in a compare-and-set. */
  public static <T> Revision<T> of(T value, Codec<T> codec, int version, Instant publishedAt) {
    byte[] bytes = codec.encode(value).clone();
    return new Revision<>(
        new StoredValue(-1, version, publishedAt.toEpochMilli(), bytes), value, null);
  }

  /** As {@link #of}, for bytes that are not valid. */
  public static <T> Revision<T> rejected(byte[] bytes, int version, Instant publishedAt) {
    return new Revision<>(
        new StoredValue(-1, version, publishedAt.toEpochMilli(), bytes.clone()),
        null,
        new InvalidValueException("version " + version, "it is rejected", null));
  }

  /** The node's version: 0 when created, and one more with each write. */
  public int version() {
    return stored.version();
  }

  /** By the clock of the ensemble's leader. */
  public Instant publishedAt() {
    return Instant.ofEpochMilli(stored.time());
  }

  /**
   * The name that its publisher gave, which nothing verifies. Only {@link Config#history()} has it,
   * and not for a write by another tool or by Docent 0.1.0.
   */
  public Optional<String> publishedBy() {
    return Optional.ofNullable(publisher);
  }

  /** This revision with that {@link #publishedBy()}. */
  public Revision<T> withPublisher(@Nullable String name) {
    return new Revision<>(stored, value, fault, name);
  }

  /** Whether the codec and the validator accept it. */
  public boolean isValid() {
    return fault == null;
  }

  /**
   * The decoded value.
   *
   * @throws InvalidValueException if it is not {@linkplain #isValid() valid}
   */
  public T value() {
    if (fault != null) {
      throw fault;
    }
    return requireNonNull(value);
  }

  /** A copy of the bytes as they are stored. */
  public byte[] bytes() {
    return stored.data();
  }

  StoredValue stored() {
    return stored;
  }

  /** Two are equal if they show the same write, with the same bytes, whoever decoded them. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Revision<?> that && stored.equals(that.stored);
  }

  @Override
  public int hashCode() {
    return stored.hashCode();
  }

  /** Leaves out the value, which may be a secret. */
  @Override
  public String toString() {
    return "version " + version() + " of " + publishedAt() + (isValid() ? "" : " (not valid)");
  }
}
