package dev.docent.core;

import dev.docent.core.internal.write.NodeOperations;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * Reads and writes nodes, blocking. {@link AsyncNodes} has the same operations.
 *
 * <p><b>Guarantee:</b> a write is applied at most once. If its reply is lost, Docent finds out
 * whether it landed, and sends it again only if it did not. A read sees this client's completed
 * writes; call {@link #sync()} first to see everyone's.
 *
 * <p><b>Cost:</b> one round trip unless stated. A session's first write also creates its receipt.
 *
 * <p><b>Failure:</b> a call waits through reconnects until its deadline. It then throws {@link
 * UnavailableException} if nothing was written, and {@link OutcomeUnknownException} if something
 * may have been. An interrupted write may also have landed.
 */
public final class Nodes {
  private final NodeOperations operations;

  Nodes(NodeOperations operations) {
    this.operations = operations;
  }

  /** The same operations with another deadline for each call. */
  public Nodes within(Duration timeout) {
    return new Nodes(operations.within(timeout));
  }

  public Optional<Node> get(String path) throws InterruptedException {
    return operations.get(path).await();
  }

  /** The node's metadata, if it exists. */
  public Optional<Stat> stat(String path) throws InterruptedException {
    return operations.stat(path).await();
  }

  /** The children's names, sorted. A missing node has none. */
  public List<String> children(String path) throws InterruptedException {
    return operations.children(path).await();
  }

  /** Creates a persistent node under an existing parent. */
  public String create(String path, byte[] data) throws InterruptedException {
    return create(path, data, NodeOptions.persistent());
  }

  /** Creates a node and returns its path, with the number of a sequential one. */
  public String create(String path, byte[] data, NodeOptions options) throws InterruptedException {
    return operations.create(path, data, options).await();
  }

  public void set(String path, byte[] data) throws InterruptedException {
    set(path, data, Transaction.ANY_VERSION);
  }

  /** Sets the data if the node is at {@code version}, which makes it {@code version + 1}. */
  public void set(String path, byte[] data, int version) throws InterruptedException {
    operations.set(path, data, version).await();
  }

  /** As {@link #createOrSet(String, byte[], NodeOptions)}, with a persistent node and parents. */
  public boolean createOrSet(String path, byte[] data) throws InterruptedException {
    return createOrSet(path, data, NodeOptions.persistent().withParents());
  }

  /**
   * Sets the node's data, or creates the node if it is missing, and returns whether it was created.
   * A node that is there keeps its kind, owner and ACL.
   *
   * <p><b>Cost:</b> more round trips if it is missing.
   */
  public boolean createOrSet(String path, byte[] data, NodeOptions options)
      throws InterruptedException {
    return operations.createOrSet(path, data, options).await();
  }

  /** Deletes a childless node, and returns whether it was there. */
  public boolean delete(String path) throws InterruptedException {
    return delete(path, Transaction.ANY_VERSION);
  }

  /** Deletes a childless node if it is at {@code version}, and returns whether it was there. */
  public boolean delete(String path, int version) throws InterruptedException {
    return operations.delete(path, version).await();
  }

  /**
   * Deletes a node and everything under it, leaves first and in many requests. It is not atomic,
   * and safe to repeat.
   */
  public void deleteSubtree(String path) throws InterruptedException {
    operations.deleteSubtree(path).await();
  }

  /**
   * Commits all of a transaction or none of it.
   *
   * @return the paths that it created, in order
   * @throws ConflictException naming the step that failed
   */
  public List<String> commit(Transaction transaction) throws InterruptedException {
    return operations.commit(transaction).await();
  }

  public List<ACL> acl(String path) throws InterruptedException {
    return operations.acl(path).await();
  }

  /** Replaces a node's ACL, in two round trips. */
  public void setAcl(String path, List<ACL> acl) throws InterruptedException {
    setAcl(path, acl, Transaction.ANY_VERSION);
  }

  /** Replaces a node's ACL if it is at {@code aclVersion}, the stat's {@code aversion}. */
  public void setAcl(String path, List<ACL> acl, int aclVersion) throws InterruptedException {
    operations.setAcl(path, acl, aclVersion).await();
  }

  /**
   * Makes later reads see every write that any client completed before this call. Unlike
   * ZooKeeper's own {@code sync}, it goes through a quorum, so a deposed leader cannot answer it.
   */
  public void sync() throws InterruptedException {
    operations.sync().await();
  }
}
