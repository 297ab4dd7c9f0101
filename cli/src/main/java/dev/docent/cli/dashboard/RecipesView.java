package dev.docent.cli.dashboard;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Sets;
import dev.docent.cli.common.Json;
import dev.docent.cli.common.Signals;
import dev.docent.cli.inspect.Finding;
import dev.docent.cli.inspect.Inspection;
import dev.docent.cli.inspect.RecipeSearch;
import dev.docent.core.DocentClient;
import dev.docent.core.RefusedException;
import dev.docent.core.recipe.ZPaths;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Future;

/** The recipes under a path, a page at a time, each with the account that {@code inspect} gives. */
final class RecipesView {
  private static final int MAX_REQUESTS = 5000;
  private static final int PAGE = 20;
  private static final int MAX_ENTRIES = 12;

  private final EnsembleView ensemble;
  private final Inspection inspection;
  private final LoadingCache<String, RecipeSearch> searches;
  private final Cache<String, String> owners =
      CacheBuilder.newBuilder()
          .maximumSize(10_000)
          .expireAfterWrite(Duration.ofSeconds(30))
          .build();

  RecipesView(DocentClient client, CachedTree tree, EnsembleView ensemble) {
    this.ensemble = ensemble;
    inspection = new Inspection(client, tree);
    searches =
        CacheBuilder.newBuilder()
            .maximumSize(16)
            .build(CacheLoader.from(top -> new RecipeSearch(client, top, MAX_REQUESTS)));
  }

  ObjectNode page(String under, int offset) throws IOException, InterruptedException {
    RecipeSearch.Result search = searches.getUnchecked(ZPaths.checked(under)).latest();
    Set<String> paths = new TreeSet<>();
    for (String candidate : Sets.union(search.paths(), ensemble.busyParents())) {
      if (ZPaths.isWithin(candidate, under) && !ZPaths.name(candidate).equals("_docent")) {
        paths.add(ownerOf(candidate));
      }
    }
    int start = Math.max(0, Math.min(offset, paths.size() - 1)) / PAGE * PAGE;
    List<Future<List<ObjectNode>>> reads =
        paths.stream()
            .skip(start)
            .limit(PAGE)
            .map(path -> Signals.inBackground(() -> outlines(inspection, path, MAX_ENTRIES)))
            .toList();
    Set<ObjectNode> recipes = new LinkedHashSet<>();
    for (Future<List<ObjectNode>> read : reads) {
      recipes.addAll(Signals.await(read));
    }
    return Json.object()
        .put("offset", start)
        .put("size", PAGE)
        .put("total", paths.size())
        .put("complete", search.complete())
        .set("recipes", Json.array(recipes, recipe -> recipe));
  }

  /** One recipe that cannot be read must not hide the others. */
  static List<ObjectNode> outlines(Inspection inspection, String path, int max)
      throws InterruptedException {
    try {
      return inspection.recipesAt(path, max).stream().map(Finding::outline).toList();
    } catch (RefusedException e) {
      return List.of(
          new Finding(
                  path, "unreadable", String.valueOf(e.getMessage()), List.of(), 0, Json.object())
              .outline());
    }
  }

  private String ownerOf(String path) throws InterruptedException {
    String owner = owners.getIfPresent(path);
    if (owner == null) {
      owner = inspection.ownerOf(path);
      owners.put(path, owner);
    }
    return owner;
  }
}
