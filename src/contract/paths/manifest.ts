/** The files that make their folder a project. */
export const MANIFESTS =
  'package.json deno.json pyproject.toml setup.py go.mod Cargo.toml pom.xml build.gradle build.gradle.kts Gemfile composer.json'.split(
    ' ',
  );
