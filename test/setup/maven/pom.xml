<!-- The plugins' versions are fixed, so that .ci/install-tools can fetch them for a test that runs offline. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>cart</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
  </properties>
  <build>
    <plugins>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
      <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.12.1</version></plugin>
      <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.3</version></plugin>
    </plugins>
  </build>
</project>
