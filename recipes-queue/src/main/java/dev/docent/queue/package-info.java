/**
 * Queues that lose nothing: {@link dev.docent.queue.DistributedQueue first in, first out}, {@link
 * dev.docent.queue.DistributedPriorityQueue by priority} and {@link
 * dev.docent.queue.DistributedDelayQueue by due time}. All are consumed as a {@link
 * dev.docent.queue.WorkQueue}, whose items stay in the tree until their {@link
 * dev.docent.queue.Claim} is acknowledged. An operator has {@link dev.docent.queue.QueuedItems} and
 * {@link dev.docent.queue.DeadLetters}.
 *
 * <p>To read the code, start with {@code QueueTree}, the layout, and {@code Dispenser}, the
 * consumer's algorithm. {@code Settlement} ends a claim, and {@code Capacity} admits a put.
 */
@NullMarked
package dev.docent.queue;

import org.jspecify.annotations.NullMarked;
