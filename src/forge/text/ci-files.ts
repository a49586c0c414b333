const FOLDERS = [
  /\.(github|gitea|forgejo)(\/(workflows|actions))?$/,
  /\.(github|gitea|forgejo)\/(workflows|actions)\//,
  /\.(circleci|buildkite|woodpecker|drone|semaphore|teamcity|tekton|azure-pipelines|builds|gitlab\/ci)(\/|$)/,
];

const FILES = [
  // A local action may be in any folder.
  /action\.ya?ml/,
  /([^/]*\.)?gitlab-ci\.ya?ml/,
  /\.(travis|woodpecker|drone|cirrus|build)\.(ya?ml|star|jsonnet)/,
  /\.?(azure-pipelines|bitbucket-pipelines|appveyor|buildkite|buildspec|cloudbuild|codemagic|bitrise)[^/]*\.ya?ml/,
  /([^/]*\.)?jenkinsfile([.-][^/]*)?/,
];

const either = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|');
const DEFINITION = new RegExp(`^(${either(FOLDERS)})|(^|/)(${either(FILES)})$`, 'is');

/** Whether a CI system reads this path of a repository to learn what to run. A link in a folder's place counts. */
export function isCiDefinition(path: string): boolean {
  return DEFINITION.test(path);
}
