package dev.docent.shop;

import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;

/** The shop keeps its books in the tree, to have no database. */
final class Ledger {
  private Ledger() {}

  static Transaction entry(String path) {
    return new Transaction().create(path, new byte[0], NodeOptions.persistent().withParents());
  }
}
