<?xml version="1.0" encoding="UTF-8"?>
<!-- Outside the build: Helix brings its own ZooKeeper, and only the shard rows fetch it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.docent</groupId>
  <artifactId>helix-peer</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.helix</groupId>
      <artifactId>helix-core</artifactId>
      <version>2.0.1</version>
    </dependency>
  </dependencies>
</project>
