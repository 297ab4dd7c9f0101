<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.docent</groupId>
    <artifactId>docent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>recipes-shard</artifactId>
  <description>Shard assignment, with a fenced lease for every shard</description>

  <properties>
    <module.name>dev.docent.shard</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>test-harness</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>capacity</id>
      <properties>
        <test>CapacityCheck</test>
      </properties>
    </profile>
  </profiles>
</project>
