package dev.docent.core.internal.settings;

import com.google.common.primitives.Ints;
import dev.docent.core.internal.security.Identity;
import dev.docent.core.internal.security.Security;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ZKConfig;

/**
 * The settings of ZooKeeper's own client, with those that Docent depends on fixed.
 *
 * @param maxWriteBytes the most that one transaction may weigh, as the servers log it
 */
public record ZooKeeperSettings(
    Security security, Identity identity, int maxWriteBytes, int maxReplyBytes) {
  /** Left in each packet for headers, and for the stat that comes back with a node's data. */
  private static final int PACKET_RESERVE = 1024;

  public static ZooKeeperSettings of(Security security, Identity identity, int maxReplyBytes) {
    ZKClientConfig config = security.config();
    int packet =
        config.getInt(ZKConfig.JUTE_MAXBUFFER, ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT);
    // The client drops its connection on a reply over this limit. Reading well past our own limit
    // lets one call fail by name while the others carry on.
    int readable = Ints.saturatedCast(Math.max(128 << 20, 2L * maxReplyBytes));
    config.setProperty(ZKConfig.JUTE_MAXBUFFER, Integer.toString(readable));
    config.setProperty(ZKClientConfig.DISABLE_AUTO_WATCH_RESET, "false");
    return new ZooKeeperSettings(security, identity, packet - PACKET_RESERVE, maxReplyBytes);
  }
}
