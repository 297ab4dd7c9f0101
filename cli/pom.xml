<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.docent</groupId>
    <artifactId>docent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>cli</artifactId>
  <description>The docent command and dashboard</description>

  <properties>
    <module.name>dev.docent.cli</module.name>
    <browser.sources.excluded>**/*Browser*</browser.sources.excluded>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-lock</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-rwlock</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-leader</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-queue</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-config</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-membership</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-sync</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>recipes-shard</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>local-cluster</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
    </dependency>
    <!-- ZooKeeper's shell needs these two, but leaves them to whoever embeds it. -->
    <dependency>
      <groupId>commons-cli</groupId>
      <artifactId>commons-cli</artifactId>
      <version>1.5.0</version>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline</artifactId>
      <version>3.30.14</version>
      <classifier>jdk8</classifier>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.docent</groupId>
      <artifactId>test-harness</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <testExcludes>
            <testExclude>${browser.sources.excluded}</testExclude>
          </testExcludes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Shading must start from the module's own classes every time. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <finalName>docent</finalName>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <artifactSet>
                <excludes>
                  <!-- Native libraries for six platforms; TLS then comes from the JDK. -->
                  <exclude>io.netty:netty-tcnative*</exclude>
                </excludes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/DEPENDENCIES</exclude>
                    <exclude>META-INF/maven/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>dev.docent.cli.Main</mainClass>
                  <manifestEntries>
                    <Implementation-Version>${project.version}</Implementation-Version>
                    <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                  </manifestEntries>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer">
                  <addHeader>false</addHeader>
                  <projectName>Docent</projectName>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE.txt</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/io.netty.versions.properties</resource>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <argLine>${test.jvm}</argLine>
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          <excludes>
            <exclude>${browser.sources.excluded}</exclude>
          </excludes>
          <systemPropertyVariables>
            <org.slf4j.simpleLogger.defaultLogLevel>${test.log}</org.slf4j.simpleLogger.defaultLogLevel>
          </systemPropertyVariables>
          <properties>
            <configurationParameters>
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.mode.default = concurrent
              junit.jupiter.execution.parallel.config.strategy = fixed
              junit.jupiter.execution.parallel.config.fixed.parallelism = 3
              junit.jupiter.execution.parallel.config.fixed.max-pool-size = 3
              junit.jupiter.execution.timeout.default = 3m
            </configurationParameters>
          </properties>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Adds the dashboard's test in headless Chromium. It needs chromium and chromedriver on PATH. -->
    <profile>
      <id>browser</id>
      <properties>
        <browser.sources.excluded>none</browser.sources.excluded>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.seleniumhq.selenium</groupId>
          <artifactId>selenium-chrome-driver</artifactId>
          <version>4.53.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
