package dev.docent.system.chaos;

import dev.docent.config.Topic;
import dev.docent.config.TopicListener;
import dev.docent.config.TopicMessage;
import dev.docent.config.TopicPosition;
import dev.docent.core.Subscription;
import dev.docent.harness.Actor;

/** Records what one client hears of a topic, and keeps its place between subscriptions. */
final class TopicSubscriber implements AutoCloseable {
  private final Actor actor;
  private final Topic<String> topic;
  private Subscription subscription = () -> {};
  private int closings;

  /** Not {@code OLDEST}, which would pass over trimmed messages without a gap. */
  private TopicPosition next = new TopicPosition(0, 0);

  TopicSubscriber(Actor actor, Topic<String> topic) {
    this.actor = actor;
    this.topic = topic;
  }

  synchronized void resume() {
    int opened = closings;
    subscription =
        topic.subscribe(
            next,
            new TopicListener<>() {
              @Override
              public void onMessage(TopicMessage<String> message) {
                TopicPosition at = message.position();
                String label = TopicWorkload.labelOf(message.value());
                advance(opened, at.next(), () -> actor.begin("hear", label).ok(at.offset()));
              }

              @Override
              public void onGap(TopicPosition expected, TopicPosition resumed) {
                advance(
                    opened,
                    resumed,
                    () -> actor.begin("gap", expected.offset()).ok(resumed.offset()));
              }
            });
  }

  /** A delivery may still be running when its subscription closes. The next one repeats it. */
  private synchronized void advance(int opened, TopicPosition to, Runnable record) {
    if (opened == closings) {
      record.run();
      next = to;
    }
  }

  synchronized long offset() {
    return next.offset();
  }

  @Override
  public synchronized void close() {
    closings++;
    subscription.close();
  }
}
