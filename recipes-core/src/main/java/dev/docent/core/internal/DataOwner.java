package dev.docent.core.internal;

/** Lets recipes reach a node's {@link SharedData} without showing it in the node's API. */
public abstract class DataOwner {
  final byte[] ownedData;

  protected DataOwner(byte[] data) {
    ownedData = data;
  }
}
