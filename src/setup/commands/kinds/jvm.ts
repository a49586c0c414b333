import { relative } from 'node:path';
import { shellWord } from '../../../common/shell-word.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import type { Part } from '../model.js';
import { outermost } from './compiled.js';

const GRADLE = ['build.gradle.kts', 'build.gradle', 'settings.gradle.kts', 'settings.gradle'];

/** A wrapper fetches the version that the project names, and is preferred where it is whole. */
export function jvmParts(files: ProjectFiles): Part[] {
  const wrapper = (dir: string, script: string, needs: string): string | undefined =>
    files.has(dir, script) && files.has(dir, needs)
      ? `${files.isExecutable(pathFrom(dir, script)) ? '' : 'sh '}./${script}`
      : undefined;
  const maven = outermost(files.named(/^pom\.xml$/)).map((dir): Part => {
    const program = wrapper(dir, 'mvnw', '.mvn/wrapper/maven-wrapper.properties') ?? 'mvn';
    const forMember = (member: string): string | undefined =>
      files.has(member, 'pom.xml') ? `${program} -B test -pl ${shellWord(relative(dir, member))} -am` : undefined;
    return {
      kind: 'maven',
      dir,
      forMember,
      manifest: pathFrom(dir, 'pom.xml'),
      program,
      conventions: [{ command: `${program} -B test` }],
    };
  });
  const gradle = outermost(files.named(/^(build|settings)\.gradle(\.kts)?$/)).map((dir): Part => {
    const program = wrapper(dir, 'gradlew', 'gradle/wrapper/gradle-wrapper.jar') ?? 'gradle';
    const forMember = (member: string): string | undefined =>
      files.first(member, GRADLE) && `${program} -p ${shellWord(relative(dir, member))} test`;
    return {
      kind: 'gradle',
      dir,
      forMember,
      manifest: files.first(dir, GRADLE) ?? dir,
      program,
      conventions: [{ command: `${program} test` }],
    };
  });
  // Both would build the same sources.
  return [...maven, ...gradle.filter(({ dir }) => !maven.some((other) => other.dir === dir))];
}
