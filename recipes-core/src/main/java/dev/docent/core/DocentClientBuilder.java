package dev.docent.core;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.docent.core.internal.runtime.Platform;
import dev.docent.core.internal.runtime.Platforms;
import dev.docent.core.internal.security.Identity;
import dev.docent.core.internal.security.Security;
import dev.docent.core.internal.session.Kernel;
import dev.docent.core.internal.settings.Credential;
import dev.docent.core.internal.settings.Servers;
import dev.docent.core.internal.settings.Settings;
import dev.docent.core.internal.settings.ZooKeeperSettings;
import dev.docent.core.recipe.ZPaths;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.client.StaticHostProvider;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link DocentClient}. Each is checked as it is given. */
public final class DocentClientBuilder {
  private final Servers servers;
  private final List<Credential> credentials = new ArrayList<>();
  private final Map<String, String> zooKeeperSettings = new HashMap<>();
  private Duration sessionTimeout = Duration.ofSeconds(15);
  private Duration connectTimeout = Duration.ofSeconds(10);
  private Duration operationTimeout = Duration.ofSeconds(30);
  private int maxReplyBytes = 16 << 20;
  private String receiptPath = "/_docent";
  private StaticHostProvider.Resolver resolver = InetAddress::getAllByName;
  private @Nullable AclPolicy aclPolicy;
  private @Nullable String name;
  private @Nullable ClientMetrics metrics;

  DocentClientBuilder(String connectString) {
    servers = Servers.parse(connectString);
  }

  /**
   * How long the ensemble keeps the session, and so its locks, after it last heard from this
   * client. The default is 15 seconds. The ensemble may clamp it; an outage under a quarter of it
   * is free.
   */
  public DocentClientBuilder sessionTimeout(Duration timeout) {
    sessionTimeout = checked("session timeout", timeout);
    return this;
  }

  /** How long {@link #connect()} waits. The default is 10 seconds. */
  public DocentClientBuilder connectTimeout(Duration timeout) {
    connectTimeout = checked("connect timeout", timeout);
    return this;
  }

  /**
   * The deadline of a call that has none of its own and waits for no other client. The default is
   * 30 seconds.
   */
  public DocentClientBuilder operationTimeout(Duration timeout) {
    operationTimeout = checked("operation timeout", timeout);
    return this;
  }

  /** Authenticates with ZooKeeper's {@code digest} scheme. Without TLS it travels in the clear. */
  public DocentClientBuilder digest(String user, String password) {
    checkArgument(
        !user.isEmpty() && !user.contains(":"), "A digest user needs a name without a colon");
    return authorization("digest", (user + ":" + password).getBytes(UTF_8));
  }

  /** Authenticates with any scheme that the ensemble knows. */
  public DocentClientBuilder authorization(String scheme, byte[] secret) {
    credentials.add(new Credential(scheme, secret.clone()));
    return this;
  }

  /**
   * The permissions of created nodes. By default they belong to the first of these that the client
   * has: its credentials, its SASL login, its TLS certificate. With none, they are {@linkplain
   * AclPolicy#open() open}.
   */
  public DocentClientBuilder aclPolicy(AclPolicy policy) {
    aclPolicy = policy;
    return this;
  }

  /**
   * Passes a setting to ZooKeeper's own client, such as {@code zookeeper.client.secure}. Set {@code
   * jute.maxbuffer} to the servers' value if they accept larger writes than the default.
   *
   * <p>Kafka's names for the TLS settings work too. Connecting throws {@link
   * IllegalArgumentException} for a misspelt key, a switch that is neither true nor false, or TLS
   * settings without {@code zookeeper.client.secure}.
   */
  public DocentClientBuilder zooKeeperSetting(String key, String value) {
    zooKeeperSettings.put(key, value);
    return this;
  }

  /** The largest listing to accept. The default is 16 MiB, about half a million short names. */
  public DocentClientBuilder maxReplyBytes(int bytes) {
    checkArgument(bytes >= 1024, "maxReplyBytes must be at least 1024, not %s", bytes);
    maxReplyBytes = bytes;
    return this;
  }

  /**
   * Where the client keeps the ephemeral receipt that tells it whether a write landed. The default
   * is {@code /_docent}, under the chroot. Change it if the client may not create nodes there.
   */
  public DocentClientBuilder receiptPath(String path) {
    receiptPath = ZPaths.checkedBelowRoot(path);
    return this;
  }

  /** What others see as the holder of this client's locks. The default is {@code pid@host}. */
  public DocentClientBuilder name(String name) {
    this.name = name;
    return this;
  }

  /** Looks up server names, at every attempt to connect. The default is the JDK's look-up. */
  public DocentClientBuilder resolver(StaticHostProvider.Resolver resolver) {
    this.resolver = resolver;
    return this;
  }

  public DocentClientBuilder metrics(ClientMetrics metrics) {
    this.metrics = metrics;
    return this;
  }

  /**
   * Returns a connected client. An interrupt is kept for the caller's next wait.
   *
   * @throws UnavailableException if no server answers within the connect timeout
   * @throws RefusedException if the ensemble refuses the credentials, or a TLS store or the JAAS
   *     login cannot be used
   */
  public DocentClient connect() {
    Kernel kernel = startKernel();
    try {
      kernel.firstContact().deadline(connectTimeout).awaitUninterruptibly();
    } catch (RuntimeException e) {
      kernel.close();
      throw e;
    }
    return new DocentClient(kernel);
  }

  /**
   * Returns a client at once, for a service that must start while the ensemble is down.
   *
   * @throws RefusedException if a TLS store or the JAAS login cannot be used
   */
  public DocentClient start() {
    return new DocentClient(startKernel());
  }

  private Kernel startKernel() {
    Platform platform = Platforms.forNewClient();
    return Kernel.start(settings(platform), platform);
  }

  private Settings settings(Platform platform) {
    Security security = new Security(zooKeeperSettings, !credentials.isEmpty());
    List<String> schemes = credentials.stream().map(Credential::scheme).toList();
    Identity identity = new Identity(security, schemes, aclPolicy == null);
    ZooKeeperSettings zooKeeper = ZooKeeperSettings.of(security, identity, maxReplyBytes);
    AclPolicy privateAcl = AclPolicy.following(identity::acl);
    return new Settings(
        servers,
        resolver,
        zooKeeper,
        List.copyOf(credentials),
        aclPolicy == null ? privateAcl : aclPolicy,
        privateAcl,
        sessionTimeout,
        operationTimeout,
        receiptPath,
        name == null ? platform.processName() : name,
        metrics);
  }

  private static Duration checked(String setting, Duration timeout) {
    checkArgument(
        timeout.compareTo(Duration.ofMillis(1)) >= 0 && timeout.compareTo(Duration.ofDays(1)) <= 0,
        "The %s must be between 1 ms and a day, not %s",
        setting,
        timeout);
    return timeout;
  }
}
