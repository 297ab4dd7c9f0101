package dev.docent.core;

import dev.docent.core.internal.write.NodeOperations;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * The operations of {@link Nodes}, without blocking. Futures complete on the client's callback
 * threads, where it is safe to block.
 *
 * <p><b>Guarantee:</b> writes take effect in the order of the calls, across reconnects too. They
 * are pipelined, except that nothing follows a sequential create until it is answered, and a write
 * into a subtree waits while that is being deleted.
 *
 * <p><b>Cost:</b> creates, sets and deletes that have to wait, as they do once 32 transactions are
 * in flight, share one. Each still succeeds or fails on its own.
 *
 * <p><b>Not promised:</b> that a read sees a write whose future is still pending, that cancelling
 * stops a write that was already sent, or that a write has a zxid of its own unless it is a {@link
 * #commit}.
 */
public final class AsyncNodes {
  private final NodeOperations operations;

  AsyncNodes(NodeOperations operations) {
    this.operations = operations;
  }

  /** The same operations with another deadline for each call. */
  public AsyncNodes within(Duration timeout) {
    return new AsyncNodes(operations.within(timeout));
  }

  public CompletableFuture<Optional<Node>> get(String path) {
    return operations.get(path).async();
  }

  public CompletableFuture<Optional<Stat>> stat(String path) {
    return operations.stat(path).async();
  }

  public CompletableFuture<List<String>> children(String path) {
    return operations.children(path).async();
  }

  public CompletableFuture<String> create(String path, byte[] data) {
    return create(path, data, NodeOptions.persistent());
  }

  public CompletableFuture<String> create(String path, byte[] data, NodeOptions options) {
    return operations.create(path, data, options).async();
  }

  public CompletableFuture<Void> set(String path, byte[] data) {
    return set(path, data, Transaction.ANY_VERSION);
  }

  public CompletableFuture<Void> set(String path, byte[] data, int version) {
    return operations.set(path, data, version).async();
  }

  public CompletableFuture<Boolean> createOrSet(String path, byte[] data) {
    return createOrSet(path, data, NodeOptions.persistent().withParents());
  }

  public CompletableFuture<Boolean> createOrSet(String path, byte[] data, NodeOptions options) {
    return operations.createOrSet(path, data, options).async();
  }

  public CompletableFuture<Boolean> delete(String path) {
    return delete(path, Transaction.ANY_VERSION);
  }

  public CompletableFuture<Boolean> delete(String path, int version) {
    return operations.delete(path, version).async();
  }

  public CompletableFuture<Void> deleteSubtree(String path) {
    return operations.deleteSubtree(path).async();
  }

  public CompletableFuture<List<String>> commit(Transaction transaction) {
    return operations.commit(transaction).async();
  }

  public CompletableFuture<List<ACL>> acl(String path) {
    return operations.acl(path).async();
  }

  public CompletableFuture<Void> setAcl(String path, List<ACL> acl) {
    return setAcl(path, acl, Transaction.ANY_VERSION);
  }

  public CompletableFuture<Void> setAcl(String path, List<ACL> acl, int aclVersion) {
    return operations.setAcl(path, acl, aclVersion).async();
  }

  public CompletableFuture<Void> sync() {
    return operations.sync().async();
  }
}
