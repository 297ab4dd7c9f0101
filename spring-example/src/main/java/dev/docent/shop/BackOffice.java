package dev.docent.shop;

import dev.docent.core.Lease;
import dev.docent.spring.OncePerFleet;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.integration.leader.event.OnGrantedEvent;
import org.springframework.integration.leader.event.OnRevokedEvent;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The work that only one instance may do. */
@Component
class BackOffice {
  /** Published as a report is begun. */
  record Reporting(Instant due) {}

  private static final Logger LOG = LoggerFactory.getLogger(BackOffice.class);

  private final ApplicationEventPublisher events;

  BackOffice(ApplicationEventPublisher events) {
    this.events = events;
  }

  @Scheduled(cron = "${shop.report-cron}")
  @OncePerFleet("report")
  void report(Lease lease, Instant due) throws InterruptedException {
    events.publishEvent(new Reporting(due));
    lease.commit(Ledger.entry("/shop/reports/" + due));
  }

  @EventListener
  void onGranted(OnGrantedEvent event) {
    LOG.info("This instance now leads {}", event.getRole());
  }

  @EventListener
  void onRevoked(OnRevokedEvent event) {
    LOG.info("This instance no longer leads {}", event.getRole());
  }
}
