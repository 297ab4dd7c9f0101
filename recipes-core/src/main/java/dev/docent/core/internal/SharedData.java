package dev.docent.core.internal;

/** A node's bytes with no copy. All its readers share them: never change them or hand them out. */
public final class SharedData {
  private SharedData() {}

  public static byte[] of(DataOwner node) {
    return node.ownedData;
  }
}
