package dev.docent.cluster.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Picks ports that are bound only later, or again after a stop. They lie below the range from which
 * systems assign ports, where any other socket could get one meanwhile.
 */
final class FreePorts {
  private static final int FIRST = 12_000;
  private static final int COUNT = 20_000;

  /** Each JVM starts somewhere else. */
  private static int latest = ThreadLocalRandom.current().nextInt(COUNT);

  private FreePorts() {}

  static synchronized int next() {
    for (int attempt = 0; attempt < COUNT; attempt++) {
      latest = (latest + 1) % COUNT;
      try (var socket = new ServerSocket(FIRST + latest, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException taken) {
        // The next may be free.
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot find a free port on loopback.", e);
      }
    }
    throw new IllegalStateException("No port from 12000 to 31999 is free. Name the ports.");
  }
}
