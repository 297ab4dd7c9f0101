package dev.docent.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.config.ConfigDataResource;

/**
 * One config context: a node whose descendants are properties.
 *
 * <p>Spring Boot compares resources to load each once, so only the path counts.
 */
final class ZooKeeperResource extends ConfigDataResource {
  private final String path;
  private final boolean ofProfile;
  private final boolean mayBeLate;

  /**
   * @param mayBeLate whether the application may start without it during an outage
   */
  ZooKeeperResource(String path, boolean ofProfile, boolean mayBeLate) {
    this.path = path;
    this.ofProfile = ofProfile;
    this.mayBeLate = mayBeLate;
  }

  String path() {
    return path;
  }

  boolean isOfProfile() {
    return ofProfile;
  }

  boolean mayBeLate() {
    return mayBeLate;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ZooKeeperResource that && path.equals(that.path);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }

  @Override
  public String toString() {
    return "zookeeper:" + path;
  }
}
