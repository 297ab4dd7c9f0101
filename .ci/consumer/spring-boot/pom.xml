<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>

  <artifactId>spring-boot</artifactId>
  <packaging>pom</packaging>
  <description>The starter under Spring Boot's BOM: with every library on two versions, and alone</description>

  <modules>
    <module>4.0</module>
    <module>4.2</module>
    <module>alone</module>
  </modules>

  <properties>
    <boot.version>4.2.0</boot.version>
    <cloud.version>2026.0.0</cloud.version>
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dlogging.level.root=error -Dspring.main.banner-mode=off</argLine>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.springframework.cloud</groupId>
        <artifactId>spring-cloud-dependencies</artifactId>
        <version>${cloud.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>dev.docent</groupId>
        <artifactId>bom</artifactId>
        <version>${docent.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>docent-spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>docent-spring-boot-test</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
