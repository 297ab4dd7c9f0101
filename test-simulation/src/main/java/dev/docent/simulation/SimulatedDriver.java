package dev.docent.simulation;

import dev.docent.core.internal.runtime.Driver;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.jute.Record;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.AsyncCallback.ACLCallback;
import org.apache.zookeeper.AsyncCallback.Children2Callback;
import org.apache.zookeeper.AsyncCallback.Create2Callback;
import org.apache.zookeeper.AsyncCallback.DataCallback;
import org.apache.zookeeper.AsyncCallback.EphemeralsCallback;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.AsyncCallback.StatCallback;
import org.apache.zookeeper.AsyncCallback.VoidCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.common.PathUtils;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.AddWatchRequest;
import org.apache.zookeeper.proto.Create2Response;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.proto.ExistsRequest;
import org.apache.zookeeper.proto.ExistsResponse;
import org.apache.zookeeper.proto.GetACLRequest;
import org.apache.zookeeper.proto.GetACLResponse;
import org.apache.zookeeper.proto.GetChildren2Request;
import org.apache.zookeeper.proto.GetChildren2Response;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.GetDataResponse;
import org.apache.zookeeper.proto.GetEphemeralsRequest;
import org.apache.zookeeper.proto.GetEphemeralsResponse;
import org.apache.zookeeper.proto.RemoveWatchesRequest;
import org.apache.zookeeper.proto.SetACLRequest;
import org.apache.zookeeper.proto.SetACLResponse;
import org.apache.zookeeper.proto.SetDataRequest;
import org.apache.zookeeper.proto.SetDataResponse;
import org.apache.zookeeper.proto.SyncRequest;
import org.jspecify.annotations.Nullable;

/** Turns each call into the request that ZooKeeper's client would send, and its reply back. */
final class SimulatedDriver implements Driver {
  private static final int OK = Code.OK.intValue();

  private final SimulatedConnection connection;

  SimulatedDriver(SimulatedConnection connection) {
    this.connection = connection;
  }

  @Override
  public void closeSession(Runnable done) {
    connection.send(
        new Request(
            "close the session", OpCode.closeSession, List.of(), null, null, c -> done.run()));
  }

  @Override
  public void create(
      String path,
      byte[] data,
      List<ACL> acl,
      CreateMode mode,
      Create2Callback callback,
      @Nullable Object context,
      long ttl) {
    PathUtils.validatePath(path, mode.isSequential());
    Op op = mode.isTTL() ? Op.create(path, data, acl, mode, ttl) : Op.create(path, data, acl, mode);
    var reply = new Create2Response();
    connection.send(
        new Request(
            "create",
            op.getType() == OpCode.create ? OpCode.create2 : op.getType(),
            List.of(path),
            op.toRequestRecord(),
            reply,
            code -> callback.processResult(code, path, context, reply.getPath(), reply.getStat())));
  }

  @Override
  public void setData(
      String path, byte[] data, int version, StatCallback callback, @Nullable Object context) {
    var reply = new SetDataResponse();
    send(
        "set",
        OpCode.setData,
        path,
        new SetDataRequest(path, data, version),
        reply,
        code -> callback.processResult(code, path, context, reply.getStat()));
  }

  @Override
  public void delete(String path, int version, VoidCallback callback, @Nullable Object context) {
    send(
        "delete",
        OpCode.delete,
        path,
        new DeleteRequest(path, version),
        null,
        code -> callback.processResult(code, path, context));
  }

  @Override
  public void multi(Iterable<Op> ops, MultiCallback callback, @Nullable Object context) {
    var steps = new MultiOperationRecord(ops);
    List<String> paths = new ArrayList<>();
    ops.forEach(op -> paths.add(op.getPath()));
    var reply = new MultiResponse();
    connection.send(
        new Request(
            "multi",
            steps.getOpKind() == Op.OpKind.READ ? OpCode.multiRead : OpCode.multi,
            paths,
            steps,
            reply,
            code ->
                callback.processResult(
                    code == OK ? Request.codeOf(reply) : code,
                    null,
                    context,
                    code == OK ? reply.getResultList() : null)));
  }

  @Override
  public void getData(String path, boolean watch, DataCallback callback, @Nullable Object context) {
    var reply = new GetDataResponse();
    send(
        watch ? "get and watch" : "get",
        OpCode.getData,
        path,
        new GetDataRequest(path, watch),
        reply,
        code -> callback.processResult(code, path, context, reply.getData(), reply.getStat()));
  }

  @Override
  public void exists(String path, boolean watch, StatCallback callback, @Nullable Object context) {
    var reply = new ExistsResponse();
    send(
        watch ? "stat and watch" : "stat",
        OpCode.exists,
        path,
        new ExistsRequest(path, watch),
        reply,
        code -> callback.processResult(code, path, context, reply.getStat()));
  }

  @Override
  public void getChildren(
      String path, boolean watch, Children2Callback callback, @Nullable Object context) {
    var reply = new GetChildren2Response();
    send(
        watch ? "list and watch" : "list",
        OpCode.getChildren2,
        path,
        new GetChildren2Request(path, watch),
        reply,
        code -> callback.processResult(code, path, context, reply.getChildren(), reply.getStat()));
  }

  @Override
  public void getEphemerals(String prefix, EphemeralsCallback callback, @Nullable Object context) {
    var reply = new GetEphemeralsResponse();
    send(
        "list own ephemerals at",
        OpCode.getEphemerals,
        prefix,
        new GetEphemeralsRequest(prefix),
        reply,
        code -> callback.processResult(code, context, reply.getEphemerals()));
  }

  @Override
  public void getACL(
      String path, @Nullable Stat stat, ACLCallback callback, @Nullable Object context) {
    var reply = new GetACLResponse();
    send(
        "get the ACL of",
        OpCode.getACL,
        path,
        new GetACLRequest(path),
        reply,
        code -> callback.processResult(code, path, context, reply.getAcl(), reply.getStat()));
  }

  @Override
  public void setACL(
      String path, List<ACL> acl, int version, StatCallback callback, @Nullable Object context) {
    var reply = new SetACLResponse();
    send(
        "set the ACL of",
        OpCode.setACL,
        path,
        new SetACLRequest(path, acl, version),
        reply,
        code -> callback.processResult(code, path, context, reply.getStat()));
  }

  @Override
  public void sync(String path, VoidCallback callback, @Nullable Object context) {
    send(
        "sync",
        OpCode.sync,
        path,
        new SyncRequest(path),
        null,
        code -> callback.processResult(code, path, context));
  }

  @Override
  public void addWatch(
      String path, AddWatchMode mode, VoidCallback callback, @Nullable Object context) {
    send(
        "keep watching",
        OpCode.addWatch,
        path,
        new AddWatchRequest(path, mode.getMode()),
        null,
        code -> callback.processResult(code, path, context));
  }

  @Override
  public void removeAllWatches(
      String path,
      WatcherType type,
      boolean local,
      VoidCallback callback,
      @Nullable Object context) {
    send(
        "stop watching",
        OpCode.removeWatches,
        path,
        new RemoveWatchesRequest(path, type.getIntValue()),
        null,
        code -> callback.processResult(code, path, context));
  }

  private void send(
      String verb,
      int opcode,
      String path,
      Record body,
      @Nullable Record response,
      IntConsumer callback) {
    PathUtils.validatePath(path);
    connection.send(new Request(verb, opcode, List.of(path), body, response, callback));
  }
}
