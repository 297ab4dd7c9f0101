package dev.docent.spring;

import dev.docent.core.ClientMetrics;
import dev.docent.core.ConnectionState;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Lets a client be measured though it connects before there is a meter registry. */
final class MetricsRelay implements ClientMetrics {
  private final List<ClientMetrics> targets = new CopyOnWriteArrayList<>();
  private ConnectionState latest = ConnectionState.CONNECTING;

  synchronized void add(ClientMetrics target) {
    target.stateChanged(latest);
    targets.add(target);
  }

  @Override
  public synchronized void stateChanged(ConnectionState state) {
    latest = state;
    targets.forEach(target -> target.stateChanged(state));
  }

  @Override
  public void retried() {
    targets.forEach(ClientMetrics::retried);
  }

  @Override
  public void leaseGranted(String recipe, Duration waited) {
    targets.forEach(target -> target.leaseGranted(recipe, waited));
  }

  @Override
  public void leaseReleased(String recipe, Duration held) {
    targets.forEach(target -> target.leaseReleased(recipe, held));
  }

  @Override
  public void leaseLost(String recipe, Duration held) {
    targets.forEach(target -> target.leaseLost(recipe, held));
  }
}
