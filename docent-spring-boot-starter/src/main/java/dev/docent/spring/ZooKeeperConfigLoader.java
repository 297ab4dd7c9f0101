package dev.docent.spring;

import java.util.List;
import org.springframework.boot.context.config.ConfigData;
import org.springframework.boot.context.config.ConfigData.Option;
import org.springframework.boot.context.config.ConfigData.Options;
import org.springframework.boot.context.config.ConfigDataLoader;
import org.springframework.boot.context.config.ConfigDataLoaderContext;
import org.springframework.core.env.MapPropertySource;

/** Gives Spring Boot a context's present values, at the start and for each refresh. */
final class ZooKeeperConfigLoader implements ConfigDataLoader<ZooKeeperResource> {
  @Override
  public ConfigData load(ConfigDataLoaderContext context, ZooKeeperResource resource) {
    Options usual = Options.of(Option.IGNORE_IMPORTS, Option.IGNORE_PROFILES);
    Options options = resource.isOfProfile() ? usual.with(Option.PROFILE_SPECIFIC) : usual;
    return new Bootstrap(context.getBootstrapContext())
        .importedConfig()
        .map(config -> new MapPropertySource(resource.toString(), config.load(resource)))
        .map(source -> new ConfigData(List.of(source), any -> options))
        .orElse(ConfigData.EMPTY);
  }
}
