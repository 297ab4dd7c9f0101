package dev.docent.membership;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Futures;
import dev.docent.core.recipe.Listing;
import dev.docent.core.recipe.Scope;
import dev.docent.core.recipe.ZPaths;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a payload of a stray class out of a service. What Curator's readers expect is stored
 * nowhere, so the other instances are the evidence; what cannot be read is none.
 */
final class PayloadCheck {
  private PayloadCheck() {}

  /** It reads until it finds an instance with the same class, which is usually the first. */
  static CompletableFuture<Void> run(Scope scope, String service, ServiceInstance instance) {
    Optional<String> own = instance.classToCheck();
    if (own.isEmpty()) {
      return Futures.done();
    }
    Set<String> others = new TreeSet<>();
    return unlessRefused(scope.children(service))
        .thenCompose(
            listing ->
                Futures.forEach(
                    Listing.namesOf(listing),
                    id ->
                        id.equals(instance.id()) || others.contains(own.get())
                            ? Futures.done()
                            : classAt(scope, ZPaths.child(service, id))
                                .thenAccept(name -> name.ifPresent(others::add))))
        .thenRun(
            () -> {
              if (!others.isEmpty() && !others.contains(own.get())) {
                throw new RefusedException(
                    "The payload of %s is a %s, but those of the other instances in %s are %s. A Curator process that cannot read it would fail to read any of them. Use their class; or, if every reader accepts this one, uncheckedPayloadJson()."
                        .formatted(instance, own.get(), service, others));
              }
            });
  }

  private static CompletableFuture<Optional<String>> classAt(Scope scope, String path) {
    return Futures.recover(
        unlessRefused(scope.get(path))
            .thenApply(
                node ->
                    node.flatMap(present -> InstanceJson.decode(present.data()).payloadJson())
                        .flatMap(Payloads::kindOf)),
        IllegalArgumentException.class,
        noInstance -> completedFuture(Optional.empty()));
  }

  static <T> CompletableFuture<Optional<T>> unlessRefused(CompletableFuture<Optional<T>> read) {
    return Futures.recover(read, RefusedException.class, e -> completedFuture(Optional.empty()));
  }
}
