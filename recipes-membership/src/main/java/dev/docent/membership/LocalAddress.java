package dev.docent.membership;

import static java.util.Comparator.comparing;

import java.io.UncheckedIOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;

/** The address at which others most likely reach this host. It sends nothing and asks no DNS. */
final class LocalAddress {
  private LocalAddress() {}

  static String find() {
    List<InetAddress> addresses = new ArrayList<>();
    try {
      // The JDK lists the newest first, which is often a bridge for containers.
      for (NetworkInterface each :
          NetworkInterface.networkInterfaces()
              .sorted(comparing(NetworkInterface::getIndex))
              .toList()) {
        if (each.isUp()) {
          each.inetAddresses().forEach(addresses::add);
        }
      }
    } catch (SocketException e) {
      throw new UncheckedIOException(
          "Could not find this host's address. Give one with address().", e);
    }
    return bestOf(addresses);
  }

  static String bestOf(List<InetAddress> addresses) {
    return addresses.stream()
        .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
        .min(comparing(Inet6Address.class::isInstance))
        .orElseGet(InetAddress::getLoopbackAddress)
        .getHostAddress()
        .replaceFirst("%.*", ""); // The interface's name means nothing on another host.
  }
}
