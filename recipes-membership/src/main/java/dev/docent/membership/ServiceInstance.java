package dev.docent.membership;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.docent.core.recipe.Jackson;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One place where a service can be reached. It is immutable; start from {@link #of}. */
public final class ServiceInstance {
  /** Collects an instance's fields. An instance keeps a copy, which nothing changes. */
  public static final class Builder {
    final String name;
    String id;
    @Nullable String address;
    @Nullable Integer port;
    @Nullable Integer sslPort;
    final SortedMap<String, String> metadata = new TreeMap<>();
    @Nullable String payloadJson;
    @Nullable String uriSpec;
    boolean enabled = true;
    private final long registeredAt;
    private boolean findsAddress;
    private boolean payloadChecked;
    private boolean enabledWasSet;

    Builder(String name, String id, long registeredAt) {
      this.name = name;
      this.id = id;
      this.registeredAt = registeredAt;
    }

    /** Replaces the random id. It must be unique within the service. */
    public Builder id(String id) {
      this.id = Names.checked("An instance's id", id);
      return this;
    }

    /** Replaces the default, which is {@link #localAddress()}. */
    public Builder address(String address) {
      checkArgument(!address.isBlank(), "An instance's address must not be blank");
      this.address = address;
      return this;
    }

    public Builder port(int port) {
      this.port = checkedPort(port);
      return this;
    }

    public Builder sslPort(int port) {
      this.sslPort = checkedPort(port);
      return this;
    }

    /** Adds or replaces one entry. Curator's readers ignore metadata. */
    public Builder metadata(String key, String value) {
      metadata.put(requireNonNull(key), requireNonNull(value));
      return this;
    }

    /**
     * The payload, written as Curator writes it: by Jackson, with the name of its class. One
     * payload that Curator's readers cannot read fails their query for the whole service. So the
     * registry refuses a class that none of the service's other instances has, if they have any.
     */
    public Builder payload(Object value) {
      Jackson.require("A service's payload");
      return payload(value, TypedPayloads.nameFor(value));
    }

    /** The same, under the name of a class that its readers have and this process need not. */
    public Builder payload(Object value, String className) {
      Jackson.require("A service's payload");
      checkArgument(!className.isBlank(), "A payload's class name must not be blank");
      payloadJson = TypedPayloads.write(requireNonNull(value), className);
      payloadChecked = true;
      return this;
    }

    /**
     * The same as JSON, such as {@code {"@class":"com.example.Details","zone":"a"}}.
     *
     * @throws IllegalArgumentException if it names no class
     */
    public Builder payloadJson(String json) {
      Jackson.require("A service's payload");
      Payloads.checkNamesItsClass(json);
      uncheckedPayloadJson(json);
      payloadChecked = true;
      return this;
    }

    /**
     * Any JSON as the payload: for a service that only Docent reads, or whose Curator readers are
     * known to accept it.
     */
    public Builder uncheckedPayloadJson(String json) {
      Jackson.require("A service's payload");
      payloadJson = Payloads.normalized(json);
      payloadChecked = false;
      return this;
    }

    /** Curator's URI template, such as <code>{scheme}://{address}:{port}</code>. */
    public Builder uriSpec(String template) {
      this.uriSpec = requireNonNull(template);
      return this;
    }

    /**
     * A disabled instance stays registered, but is not chosen. If its payload is Spring Cloud's,
     * the status in that follows.
     */
    public Builder enabled(boolean enabled) {
      this.enabled = enabled;
      enabledWasSet = true;
      return this;
    }

    public ServiceInstance build() {
      Builder fields = copy();
      if (address == null && findsAddress) {
        fields.address = localAddress();
      }
      if (payloadJson != null && (enabledWasSet || !enabled)) {
        fields.payloadJson = Payloads.withStatus(payloadJson, enabled);
      }
      return new ServiceInstance(fields);
    }

    private Builder copy() {
      Builder copy = new Builder(name, id, registeredAt);
      copy.address = address;
      copy.port = port;
      copy.sslPort = sslPort;
      copy.metadata.putAll(metadata);
      copy.payloadJson = payloadJson;
      copy.payloadChecked = payloadChecked;
      copy.uriSpec = uriSpec;
      copy.enabled = enabled;
      return copy;
    }

    private List<?> stored() {
      return Arrays.asList(
          name, id, address, port, sslPort, metadata, payloadJson, uriSpec, enabled, registeredAt);
    }

    private static int checkedPort(int port) {
      checkArgument(port >= 1 && port <= 65_535, "A port is from 1 to 65535, not %s", port);
      return port;
    }
  }

  final Builder fields;
  private final boolean enabled;

  ServiceInstance(Builder fields) {
    this.fields = fields;
    enabled =
        fields.enabled && (fields.payloadJson == null || !Payloads.isDrained(fields.payloadJson));
  }

  /** An instance with a random id. */
  public static ServiceInstance of(String name, String address, int port) {
    return builder(name).address(address).port(port).build();
  }

  /** An instance on this host, with a random id. */
  public static ServiceInstance of(String name, int port) {
    return builder(name).port(port).build();
  }

  /**
   * This host's first address that is neither loopback nor link-local, IPv4 before IPv6; or else
   * loopback.
   */
  public static String localAddress() {
    return LocalAddress.find();
  }

  public static Builder builder(String name) {
    Names.checked("A service's name", name);
    Builder builder = new Builder(name, UUID.randomUUID().toString(), System.currentTimeMillis());
    builder.findsAddress = true;
    return builder;
  }

  /** A builder that starts with this instance's fields, its id included. */
  public Builder toBuilder() {
    return fields.copy();
  }

  public String name() {
    return fields.name;
  }

  public String id() {
    return fields.id;
  }

  /** Curator lets an instance leave out its address, and either port. */
  public Optional<String> address() {
    return Optional.ofNullable(fields.address);
  }

  public OptionalInt port() {
    return fields.port == null ? OptionalInt.empty() : OptionalInt.of(fields.port);
  }

  public OptionalInt sslPort() {
    return fields.sslPort == null ? OptionalInt.empty() : OptionalInt.of(fields.sslPort);
  }

  /**
   * {@code address:port}, with an IPv6 address in brackets. The TLS port stands in if there is no
   * plain one.
   *
   * @throws IllegalStateException if it has no address, or neither port
   */
  public String hostAndPort() {
    String address = fields.address;
    Integer port = fields.port != null ? fields.port : fields.sslPort;
    if (address == null || port == null) {
      throw new IllegalStateException(
          this + " was registered without an address or a port. See address() and port().");
    }
    boolean bare = address.contains(":") && !address.startsWith("[");
    return (bare ? "[" + address + "]" : address) + ":" + port;
  }

  public Map<String, String> metadata() {
    return Collections.unmodifiableSortedMap(fields.metadata);
  }

  /**
   * The payload, decoded anew; empty if there is none, or it names another class or does not fit
   * this one. Fields that the class lacks are ignored. {@code Map.class} reads any object.
   *
   * @throws IllegalArgumentException if Jackson has no way to make that class
   */
  public <T> Optional<T> payload(Class<T> type) {
    return payload(type, type.getName());
  }

  /** The same, for a payload that names a class which this process need not have. */
  public <T> Optional<T> payload(Class<T> type, String className) {
    return payloadJson().flatMap(json -> TypedPayloads.read(json, type, className));
  }

  /** Curator's payload, as text. A class that it names is never loaded. */
  public Optional<String> payloadJson() {
    return Optional.ofNullable(fields.payloadJson);
  }

  public Optional<String> uriSpec() {
    return Optional.ofNullable(fields.uriSpec);
  }

  /**
   * {@link #uriSpec()} filled in as Curator does, with {@code scheme} (https if it has a TLS port),
   * {@code name}, {@code id}, {@code address}, {@code port}, {@code ssl-port} and {@code
   * registration-time-utc}. Any other variable is left out.
   */
  public Optional<String> uri() {
    return uriSpec().map(template -> InstanceJson.fillIn(template, this::uriVariable));
  }

  private @Nullable Object uriVariable(String name) {
    return switch (name) {
      case "scheme" -> fields.sslPort == null ? "http" : "https";
      case "name" -> fields.name;
      case "id" -> fields.id;
      case "address" -> fields.address;
      case "port" -> fields.port;
      case "ssl-port" -> fields.sslPort;
      case "registration-time-utc" -> fields.registeredAt;
      case "[" -> "{";
      case "]" -> "}";
      default -> null;
    };
  }

  /** False if it was disabled, or if Spring Cloud's {@code instance_status} is there and not UP. */
  public boolean isEnabled() {
    return enabled;
  }

  /** By the clock of the process that made it. */
  public Instant registeredAt() {
    return Instant.ofEpochMilli(fields.registeredAt);
  }

  /** The payload's class, if that must agree with the other instances'. */
  Optional<String> classToCheck() {
    return payloadJson().filter(json -> fields.payloadChecked).flatMap(Payloads::kindOf);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ServiceInstance that && fields.stored().equals(that.fields.stored());
  }

  @Override
  public int hashCode() {
    return fields.id.hashCode();
  }

  @Override
  public String toString() {
    return fields.name + "/" + fields.id;
  }
}
