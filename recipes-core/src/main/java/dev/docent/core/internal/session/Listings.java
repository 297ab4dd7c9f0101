package dev.docent.core.internal.session;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.docent.core.RefusedException;
import dev.docent.core.recipe.Listing;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.zookeeper.data.Stat;

/** Makes each {@link Listing}: without its keeper, and only within the size that is safe. */
public final class Listings {
  /**
   * The child that keeps a container's data. Curator sorts a name that is no contender's as text,
   * and this one comes after any number.
   */
  public static final String KEEPER = "_docent-keep";

  /**
   * Fewer children than this are hardly too many to read, so it is the network that is at fault.
   */
  private static final int VAST = 100_000;

  private static final int ATTEMPTS_IF_VAST = 3;
  private static final int ATTEMPTS = 100;

  private Listings() {}

  static List<String> withoutKeeper(List<String> names) {
    return names.contains(KEEPER)
        ? names.stream().filter(name -> !name.equals(KEEPER)).toList()
        : names;
  }

  public static boolean hasKeeper(Listing listing) {
    return listing.stat().getNumChildren() > listing.names().size();
  }

  /** Fails a listing that is over the client's limit, or so large that it breaks connections. */
  public static Supplier<CompletableFuture<Optional<Listing>>> limited(
      Session session, String path, Supplier<CompletableFuture<Optional<Listing>>> attempt) {
    return limited(session, path, session.kernel().settings().zooKeeper().maxReplyBytes(), attempt);
  }

  public static Supplier<CompletableFuture<Optional<Listing>>> limited(
      Session session,
      String path,
      long limit,
      Supplier<CompletableFuture<Optional<Listing>>> attempt) {
    return unlessVast(
        session, path, () -> attempt.get().thenApply(listing -> withinLimit(path, listing, limit)));
  }

  static <T> Supplier<CompletableFuture<T>> unlessVast(
      Session session, String path, Supplier<CompletableFuture<T>> attempt) {
    AtomicInteger attempts = new AtomicInteger();
    return () ->
        attempts.getAndIncrement() < ATTEMPTS_IF_VAST
            ? attempt.get()
            : session
                .wire()
                .stat(path, false)
                .thenCompose(
                    stat ->
                        attempts.get() <= ATTEMPTS
                                && stat.map(Stat::getNumChildren).orElse(0) < VAST
                            ? attempt.get()
                            : failedFuture(
                                tooLarge(
                                    path,
                                    "broke " + (attempts.get() - 1) + " connections in a row")));
  }

  static Optional<Listing> withinLimit(String path, Optional<Listing> listing, long limit) {
    checkLimit(path, Listing.namesOf(listing), limit);
    return listing;
  }

  static void checkLimit(String path, List<String> names, long limit) {
    long bytes = weigh(names);
    if (bytes > limit) {
      throw tooLarge(
          path,
          "has %d names in %d bytes, over the limit of %d".formatted(names.size(), bytes, limit));
    }
  }

  static long weigh(List<String> names) {
    long bytes = 0;
    for (String name : names) {
      bytes += Integer.BYTES + name.length();
    }
    return bytes;
  }

  private static RefusedException tooLarge(String path, String how) {
    return new RefusedException(
        "The listing of %s is too large: it %s. Spread the children over several parents, or raise maxReplyBytes."
            .formatted(path, how));
  }
}
