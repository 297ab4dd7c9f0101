package dev.docent.queue;

import dev.docent.core.Transaction;
import dev.docent.core.recipe.parts.LogSegment;

/**
 * One version of an item, and the claim node that goes with it. That name is never reused, since
 * each redelivery raises the item's version.
 *
 * @param claims the parent of that node
 */
record Slot(String claims, LogSegment segment, int index, int version) {
  String item() {
    return segment.entry(index);
  }

  String claim() {
    return claims + "/" + segment.id() + "-" + index + "-" + version;
  }

  /** Once the item has been rewritten. */
  Slot next() {
    return new Slot(claims, segment, index, version + 1);
  }

  /** Steps that fail if the claim stands. They count as a claim that has come and gone. */
  Transaction vacancy() {
    return new Transaction().create(claim(), new byte[0]).delete(claim());
  }

  /** The holder's steps that take the item out. */
  Transaction removal() {
    return new Transaction().delete(claim()).delete(item());
  }

  /** The holder's steps that put the item back. */
  Transaction rewriting(Envelope rewritten) {
    return new Transaction().delete(claim()).set(item(), rewritten.bytes());
  }
}
