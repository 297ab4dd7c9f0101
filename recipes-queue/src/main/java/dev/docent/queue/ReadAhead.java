package dev.docent.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Maps;
import dev.docent.core.Codec;
import dev.docent.core.Node;
import dev.docent.core.recipe.Scope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Small items that a lone consumer read and decoded before it needed them, so that most single
 * takes are one request and no change of thread. They cannot be out of date: nobody writes to an
 * item before its first claim.
 */
final class ReadAhead<T> {
  private static final int ITEMS = 32;
  private static final int SMALL_BYTES = 4096;

  private final Codec<T> codec;
  private final Map<String, Node> known = new HashMap<>();
  private final Map<String, T> values = new HashMap<>();
  private boolean itemsAreSmall;

  ReadAhead(Codec<T> codec) {
    this.codec = codec;
  }

  boolean has(String path) {
    return known.containsKey(path);
  }

  /** Gives up an item's value, if it is ready. */
  Optional<T> valueOf(String path) {
    return Optional.ofNullable(values.remove(path));
  }

  void clear() {
    known.clear();
    values.clear();
  }

  /**
   * The items at those paths, which end with the fresh ones of the last offer.
   *
   * @param steady whether the next claim will probably carry on from this one
   */
  CompletableFuture<List<Optional<Node>>> read(
      Scope scope, List<String> paths, Offer last, boolean steady) {
    if (known.keySet().containsAll(paths)) {
      return completedFuture(
          paths.stream().map(p -> Optional.ofNullable(known.remove(p))).toList());
    }
    clear();
    List<String> more = new ArrayList<>(paths);
    int index = last.cursor() + last.fresh();
    while (steady && itemsAreSmall && more.size() < ITEMS && index < last.appended()) {
      more.add(last.segment().entry(++index));
    }
    // If an item ahead may not be read, the next try does without it.
    itemsAreSmall = false;
    return scope
        .getEach(more)
        .thenApply(
            nodes -> {
              itemsAreSmall =
                  nodes.stream()
                      .flatMap(Optional::stream)
                      .allMatch(node -> node.stat().getDataLength() <= SMALL_BYTES);
              for (Optional<Node> node : nodes.subList(paths.size(), nodes.size())) {
                node.ifPresent(item -> known.put(item.path(), item));
              }
              decodeKnown(scope);
              return nodes.subList(0, paths.size());
            });
  }

  /** If one fails, each is decoded when it is claimed, which is where failures are dealt with. */
  private void decodeKnown(Scope scope) {
    if (known.isEmpty()) {
      return;
    }
    Map<String, Node> items = Map.copyOf(known);
    scope
        .recipes()
        .offLoop(() -> Map.copyOf(Maps.transformValues(items, this::decode)))
        .thenAccept(decoded -> values.putAll(Maps.filterKeys(decoded, known::containsKey)));
  }

  private T decode(Node item) {
    return codec.decode(Envelope.parse(item).payload());
  }
}
