package dev.docent.core.internal.session;

import dev.docent.core.NodeOptions;
import dev.docent.core.Transaction;
import dev.docent.core.internal.runtime.Driver;
import dev.docent.core.internal.session.Pipeline.Reply;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.recipe.Committed;
import dev.docent.core.recipe.Committed.Result;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** The request for a transaction. A lone write goes as a plain request, which is cheaper. */
record Commit(Settings settings, List<Transaction.Step> steps)
    implements BiConsumer<Driver, Reply<Committed>> {
  @Override
  public void accept(Driver driver, Reply<Committed> reply) {
    reply.throughQuorum();
    Transaction.Step only = steps.size() == 1 ? steps.get(0) : null;
    String path = settings.servers().toServer(steps.get(0).path());
    if (only instanceof Transaction.Create create) {
      NodeOptions options = create.options();
      driver.create(
          Requests.createPath(settings, create.path(), options),
          create.data(),
          Requests.aclOf(settings, create.path(), options),
          options.mode(),
          (rc, p, c, name, stat) ->
              answer(reply, rc, () -> new Result(settings.servers().fromServer(name), stat)),
          null,
          Requests.ttlOf(options));
    } else if (only instanceof Transaction.SetData set) {
      driver.setData(
          path,
          set.data(),
          set.version(),
          (rc, p, c, stat) -> answer(reply, rc, () -> new Result(null, stat)),
          null);
    } else if (only instanceof Transaction.Delete delete) {
      driver.delete(
          path,
          delete.version(),
          (rc, p, c) -> answer(reply, rc, () -> new Result(null, null)),
          null);
    } else {
      driver.multi(
          steps.stream().map(step -> Requests.toOp(settings, step)).toList(),
          (rc, p, c, results) ->
              reply.answer(
                  rc,
                  () -> Replies.committed(settings.servers(), results),
                  code -> Replies.errorOf(code, steps, results)),
          null);
    }
  }

  private void answer(Reply<Committed> reply, int rc, Supplier<Result> result) {
    reply.answer(
        rc, () -> new Committed(List.of(result.get())), code -> Replies.errorOf(code, steps, null));
  }
}
