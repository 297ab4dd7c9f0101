<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>

  <artifactId>without-harness</artifactId>
  <description>Shards, on the drop-in test server and in the simulation</description>

  <dependencies>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-shard</artifactId>
      <version>${docent.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>local-cluster</artifactId>
      <version>${docent.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>test-simulation</artifactId>
      <version>${docent.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
