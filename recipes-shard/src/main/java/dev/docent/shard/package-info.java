/**
 * Spreads numbered shards over whoever is alive, with a fenced lease for each. Start at {@link
 * dev.docent.shard.Shards}.
 *
 * <p>{@code Placement} says who should have what, {@code Plans} when they may take it, and the
 * elected {@code Planner} writes that down. Each member's {@code Stint} follows its plan.
 */
@NullMarked
package dev.docent.shard;

import org.jspecify.annotations.NullMarked;
