package dev.docent.core;

import dev.docent.core.recipe.ZPaths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes that commit together or not at all. Each step sees the effects of those before it. Build
 * it on one thread; a commit takes a copy. Two are equal if their steps are, data included.
 */
public final class Transaction {
  /** Matches whatever version the node has. */
  public static final int ANY_VERSION = -1;

  /** One step of a transaction. */
  public sealed interface Step {
    String path();
  }

  /** Creates a node. */
  public record Create(String path, byte[] data, NodeOptions options) implements Step {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Create that
          && path.equals(that.path)
          && Arrays.equals(data, that.data)
          && options.equals(that.options);
    }

    @Override
    public int hashCode() {
      return Objects.hash(path, Arrays.hashCode(data), options);
    }

    @Override
    public String toString() {
      return "Create[path=%s, data=%s, options=%s]".formatted(path, outline(data), options);
    }
  }

  /** Replaces a node's data. */
  public record SetData(String path, byte[] data, int version) implements Step {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof SetData that
          && path.equals(that.path)
          && Arrays.equals(data, that.data)
          && version == that.version;
    }

    @Override
    public int hashCode() {
      return Objects.hash(path, Arrays.hashCode(data), version);
    }

    @Override
    public String toString() {
      return "SetData[path=%s, data=%s, version=%d]".formatted(path, outline(data), version);
    }
  }

  /** Deletes a childless node. */
  public record Delete(String path, int version) implements Step {}

  /** Changes nothing, but fails the transaction unless the node is there at that version. */
  public record Check(String path, int version) implements Step {}

  private final List<Step> steps = new ArrayList<>();

  /** Creates a persistent node. */
  public Transaction create(String path, byte[] data) {
    return create(path, data, NodeOptions.persistent());
  }

  /** Creates a node. Missing parents that the options ask for become part of the transaction. */
  public Transaction create(String path, byte[] data, NodeOptions options) {
    ZPaths.checked(path, options.mode().isSequential());
    steps.add(new Create(path, data.clone(), options));
    return this;
  }

  public Transaction set(String path, byte[] data) {
    return set(path, data, ANY_VERSION);
  }

  public Transaction set(String path, byte[] data, int version) {
    steps.add(new SetData(ZPaths.checked(path), data.clone(), version));
    return this;
  }

  public Transaction delete(String path) {
    return delete(path, ANY_VERSION);
  }

  public Transaction delete(String path, int version) {
    steps.add(new Delete(ZPaths.checked(path), version));
    return this;
  }

  /** Requires that the node exists. */
  public Transaction check(String path) {
    return check(path, ANY_VERSION);
  }

  /** Requires that version. A node that was deleted and created again starts at version 0. */
  public Transaction check(String path, int version) {
    steps.add(new Check(ZPaths.checked(path), version));
    return this;
  }

  /** Appends the steps of another transaction. */
  public Transaction addAll(Transaction other) {
    steps.addAll(other.steps);
    return this;
  }

  public int size() {
    return steps.size();
  }

  public List<Step> steps() {
    return List.copyOf(steps);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Transaction that && steps.equals(that.steps);
  }

  @Override
  public int hashCode() {
    return steps.hashCode();
  }

  @Override
  public String toString() {
    return "Transaction" + steps;
  }

  /** Not the data itself, which may be a secret. */
  private static String outline(byte[] data) {
    return data.length + " bytes";
  }
}
