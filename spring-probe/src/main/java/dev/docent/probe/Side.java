package dev.docent.probe;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Whose discovery the probe runs on. Each side sees this class path without the other's jars. */
enum Side {
  DOCENT("(spring-cloud-(starter-)?zookeeper|curator)-[^/]*\\.jar$"),
  SPRING_CLOUD("/(docent-spring-boot-starter|recipes-\\w+)/"),
  BOTH("^$");

  private final Pattern hidden;

  Side(String hidden) {
    this.hidden = Pattern.compile(hidden);
  }

  /** Takes a side, then the application's arguments. Prints its port, and runs until input ends. */
  public static void main(String[] args) throws Exception {
    var probe = valueOf(args[0]).start(Arrays.copyOfRange(args, 1, args.length));
    System.out.println("port " + probe.getKey());
    System.in.transferTo(OutputStream.nullOutputStream());
    probe.getValue().close();
  }

  /** Returns the port, and what stops the application. */
  @SuppressWarnings("unchecked")
  Map.Entry<Integer, AutoCloseable> start(String... arguments)
      throws IOException, ReflectiveOperationException {
    List<URL> visible = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, 0)) {
      URL url = Path.of(entry).toUri().toURL();
      if (!hidden.matcher(url.getPath()).find()) {
        visible.add(url);
      }
    }
    ClassLoader loader =
        new URLClassLoader(visible.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader);
    try {
      return (Map.Entry<Integer, AutoCloseable>)
          loader
              .loadClass(ProbeApplication.class.getName())
              .getMethod("start", String[].class)
              .invoke(null, (Object) arguments);
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }
}
