package dev.docent.sync;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.Codec;
import dev.docent.core.DocentClient;
import dev.docent.core.DocentException;
import dev.docent.core.InvalidValueException;
import dev.docent.core.Node;
import dev.docent.core.RefusedException;
import dev.docent.core.Subscription;
import dev.docent.core.WatchListener;
import dev.docent.core.recipe.Operation;
import dev.docent.core.recipe.Query;
import dev.docent.core.recipe.Recipes;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import dev.docent.core.recipe.parts.Subscriptions;
import dev.docent.sync.Batch.Edit;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The operations of the three atomic types. Safe on any thread.
 *
 * @param initial the value of a missing node
 * @param usersCodec whether the codec is user code, which must stay off the loop
 */
record Atomic<T>(
    Recipes recipes, String path, Codec<T> codec, T initial, boolean usersCodec, Duration timeout) {
  Atomic {
    ZPaths.checkedBelowRoot(path);
    requireNonNull(codec, "codec");
    requireNonNull(initial, "initial");
  }

  static <T> Atomic<T> of(DocentClient client, String path, Codec<T> codec, T initial) {
    Recipes recipes = client.recipes();
    return new Atomic<>(recipes, path, codec, initial, true, recipes.operationTimeout());
  }

  /** A big-endian number of {@code width} bytes. An empty node is zero, as it is for Curator. */
  static <T> Atomic<T> ofNumber(DocentClient client, String path, int width, Codec<T> exact) {
    T zero = exact.decode(new byte[width]);
    Function<byte[], T> decode =
        bytes -> {
          checkArgument(
              bytes.length == 0 || bytes.length == width,
              "it has %s bytes, and this counter is a big-endian number of %s",
              bytes.length,
              width);
          return bytes.length == 0 ? zero : exact.decode(bytes);
        };
    Recipes recipes = client.recipes();
    Duration timeout = recipes.operationTimeout();
    return new Atomic<>(recipes, path, Codec.of(exact::encode, decode), zero, false, timeout);
  }

  Atomic<T> within(Duration other) {
    return new Atomic<>(recipes, path, codec, initial, usersCodec, other);
  }

  Operation<T> get() {
    return recipes
        .operation(
            "read " + path,
            s ->
                s.read(Query.data(path).latest())
                    .thenCompose(
                        seen -> run(s, usersCodec, () -> decode(seen.node(path).map(Node::data)))))
        .deadline(timeout);
  }

  /** It does not decode, so it also repairs a node that holds something else. */
  Operation<Boolean> set(T value) {
    byte[] data = codec.encode(value);
    return change(false, stored -> Edit.write(data, true));
  }

  Operation<Boolean> initialize(T value) {
    byte[] data = codec.encode(value);
    return change(
        false,
        stored ->
            stored.filter(bytes -> usersCodec || bytes.length > 0).isPresent()
                ? Edit.none(false)
                : Edit.write(data, true));
  }

  Operation<Boolean> compareAndSet(T expected, T value) {
    byte[] data = codec.encode(value);
    return change(
        usersCodec,
        stored ->
            Objects.deepEquals(decode(stored), expected)
                ? Edit.write(data, true)
                : Edit.none(false));
  }

  Operation<T> update(UnaryOperator<T> function) {
    return change(true, stored -> replace(stored, function));
  }

  /**
   * @param sum throws {@link ArithmeticException} on overflow
   */
  Operation<T> add(UnaryOperator<T> sum) {
    return change(
        false,
        stored -> {
          try {
            return replace(stored, sum);
          } catch (ArithmeticException e) {
            throw new RefusedException(
                "The add would overflow %s, which is at %s, so it was not applied. Reset the counter, or use a wider one."
                    .formatted(path, decode(stored)),
                e);
          }
        });
  }

  Subscription watch(WatchListener<T> listener) {
    return Subscriptions.data(
        recipes,
        path,
        new WatchListener<>() {
          @Override
          public void onChange(Optional<Node> node) {
            T value;
            try {
              value = decode(node.map(Node::data));
            } catch (RefusedException e) {
              listener.onError(e);
              return;
            }
            listener.onChange(value);
          }

          @Override
          public void onError(DocentException error) {
            listener.onError(error);
          }
        });
  }

  private Edit<T> replace(Optional<byte[]> stored, UnaryOperator<T> function) {
    T next = requireNonNull(function.apply(decode(stored)), "The update function returned null");
    return Edit.write(codec.encode(next), next);
  }

  private T decode(Optional<byte[]> stored) {
    try {
      // A copy each time, since a function may change the value that it is given.
      return codec.decode(stored.orElseGet(() -> codec.encode(initial)));
    } catch (RuntimeException e) {
      throw new InvalidValueException(
          path,
          e.getMessage() + ". Open it with the type that wrote it, or overwrite it with set().",
          e);
    }
  }

  private <R> Operation<R> change(boolean userCode, Function<Optional<byte[]>, Edit<R>> edit) {
    return recipes
        .<R>operation(
            "update " + path,
            s ->
                Updater.submit(
                    s,
                    path,
                    Turns.LastingPin.NONE,
                    stored -> run(s, userCode, () -> edit.apply(stored))))
        .deadline(timeout);
  }

  // User code that blocks is left behind at its call's deadline.
  private <R> CompletableFuture<R> run(Scope caller, boolean userCode, Supplier<R> code) {
    return userCode ? caller.attempt(s -> recipes.offLoop(code)) : completedFuture(code.get());
  }
}
