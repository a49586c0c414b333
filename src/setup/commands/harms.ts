// What a call would do that a check must not.
import { shellWord } from '../../common/shell-word.js';
import type { Call, Flaw, Survey } from './model.js';
import { preCommitScripts } from './pre-commit.js';
import { lineOf } from './tools.js';

export const REWRITES: Flaw = { kind: 'harm', reason: 'it rewrites files' };
export const DEPLOYS: Flaw = { kind: 'harm', reason: 'it deploys or publishes' };
const NEVER_ENDS: Flaw = { kind: 'harm', reason: 'it watches for changes' };

export const WATCHES = /^--(watch(All|-all)?(=true)?|ui|looponfail|continuous)$/;
/** What stands between a program and its subcommand. */
const OPTIONS = '( [-+]\\S+( [^-+ ]\\S*)?)*';

/** Each pattern is tried on a call's words, joined by spaces, with the program's bare name. */
const HARMS: [Flaw, ...RegExp[]][] = [
  [
    REWRITES,
    / --(fix|fix-only|write|apply|apply-unsafe|in-place|bless|update-?[sS]napshots?|snapshot-update|test-update-snapshots|inline-snapshot=(fix|create|update))(=true)?( |$)/,
    /^(jest|vitest|ava|playwright|react-scripts|bun)\b.* (-u|--update)( |$)/,
    /^(prettier|gofmt|gofumpt|goimports|shfmt)\b.* -[a-z]?w[a-z]?( |$)/,
    /^(clang-format|sed|perl|yapf|autopep8)\b.* -p?i\S*( |$)/,
    /^(ruff format|black|isort|oxfmt|rustfmt|cargo( \+\S+)? fmt|(deno|dprint|terraform) fmt)(?!.* (--(check|check-only|diff|list-different)|-c|-check)( |$))( |$)/,
    /^go (fmt|fix|generate|get|mod (vendor|tidy(?! -diff)))( |$)|^go test.* --?update( |$)/,
    /^(npm|pnpm|yarn|poetry|uv|hatch) version( -\S+)* (?!check\b)(\w|--(bump|major|minor|patch|new-version))|^(changeset|lerna) version( |$)/,
    /^cargo (fix|update|insta (accept|review|test.* --accept))( |$)/,
    /^(mvnw?|gradlew?)\b.* (\S+:(apply|format)|\w+(Apply|Format))( |$)/,
    /^(vue-cli-service lint(?!.* --no-fix)|(lint|nano)-staged|pretty-quick(?!.* --check)|pyupgrade|gts fix)( |$)/,
    new RegExp(`^git${OPTIONS} (add|commit|checkout|restore|reset|clean|stash|tag \\w)`),
  ],
  [
    DEPLOYS,
    new RegExp(
      `^(npm|pnpm|yarn|bun|cargo|poetry|uv|flit|hatch|pdm|lerna|changesets?|jsr|vsce|wrangler|netlify|firebase|serverless|sls|fly|flyctl|cdk|sam)${OPTIONS}( workspace \\S+)?( npm| pages)? (publish|deploy)\\b`,
    ),
    new RegExp(`^(git|docker|podman|gem)${OPTIONS}( image| compose| subtree)? push\\b`),
    /^(twine upload|gh (release|pr)|docker .* --push)\b/,
    /^(semantic-release|release-it|np|gh-pages|goreleaser|vercel|surge|heroku|codecov|coveralls|goveralls)( |$)/,
    /^(kubectl|helm|aws|gcloud|gsutil|az|s3cmd|rclone|ansible-playbook|scp|ssh|[sl]?ftp)( |$)|^rsync .*[:$]/,
    /^(curl|wget)(?!.*(localhost|127\.0\.0\.1))(?= ).*( -[a-zA-Z]*[XdFT]| --(request|method|data|json|form|upload|post)|deploy|DEPLOY|HOOK)/,
    /^(terraform|tofu|pulumi)( -\S+)* (apply|up|destroy)\b/,
    /^(mvnw?|gradlew?)\b.* ((\S+:)?deploy|release:\w+|\S*[pP]ublish\w*|\S*sonar\S*|coveralls\S*|jib\S*)( |$)/,
  ],
  [
    NEVER_ENDS,
    /^(nodemon|ptw|pytest-watch|watchexec|chokidar|onchange|(vitest|cargo|tsx) (watch|dev)|cypress open)( |$)/,
    /^(tsc|vue-tsc|vitest|mocha|ava|rollup)\b.* -w( |$)/,
  ],
];

export function harmIn(call: Call, survey: Survey): Flaw | undefined {
  if (call.args.some((arg) => WATCHES.test(arg))) return NEVER_ENDS;
  if (fixesUnasked(call, survey)) return REWRITES;
  // Without its version, its folder, and what a package's name adds to its program's.
  const program = call.program.replace(/(?<=[^/])@[^/]*$/, '').replace(/^@|(\/cli|-cli|-tools)$/g, '');
  const line = lineOf({ ...call, program: program.slice(program.lastIndexOf('/') + 1) });
  return HARMS.find(([, ...patterns]) => patterns.some((pattern) => pattern.test(line)))?.[0];
}

/** ruff's settings may turn on `--fix`. */
export function fixesUnasked(call: Call, { files }: Survey): boolean {
  if (!/^ruff(?! format)(?!.* --(no-fix|diff)\b)/.test(lineOf(call))) return false;
  const settings = ['.', call.dir].flatMap((dir) =>
    ['pyproject.toml', 'ruff.toml', '.ruff.toml'].map((name) => files.text(dir, name)),
  );
  return settings.some((text) => /^fix *= *true/m.test(text));
}

/** Whether the word sets a variable that has tests write their expected output anew. */
export function asksForUpdate(word: string): boolean {
  const [, name = '', value = ''] = /^(\w+)=(.*)/.exec(word) ?? [];
  if (/^(|0|no|false|off|none|never|new|auto)$/i.test(value) || /(^|_)(NO|SKIP|DISABLE)_/.test(name)) return false;
  return value === 'overwrite' || /(^|_)(UPDATE|BLESS|OVERWRITE|REGENERATE)(_|$)|^TAP_SNAPSHOT$/.test(name);
}

/** Whether the name of a task, a program or a step of CI says so. `build-release` and `test/publish.js` do not. */
export function saysDeploy(name: string): boolean {
  const last = name.slice(name.lastIndexOf('/') + 1);
  return (
    !/(\b|_)(tests?|spec|check|lint|dry)(\b|_)/i.test(name) &&
    /^(release|upload)($|[:_.-])|(^|[:_ -])(deploy|publish)($|[:_. -])/i.test(last)
  );
}

/** The scripts that a call hands on, as `find -exec` and `sudo` do. */
export function handedOn(call: Call, survey: Survey): string[] {
  const { program, args } = call;
  if (/^(pre-commit|prek)$/.test(program)) return preCommitScripts(call, survey.files);
  if (program === 'eval' || program === 'trap') return [args.join(' ')];
  const after = (index: number): string => {
    const rest = args.slice(index + 1);
    const start = rest.findIndex((arg) => !arg.startsWith('-'));
    const end = rest.findIndex((arg) => arg === ';' || arg === '+');
    return start < 0
      ? ''
      : rest
          .slice(start, end < 0 ? undefined : end)
          .map(shellWord)
          .join(' ');
  };
  if (/^(sudo|nohup|parallel)$/.test(program) || (program === 'command' && !/^-[vV]$/.test(args[0] ?? '')))
    return [after(-1)];
  if (program === 'go') return /^(run|tool)$/.test(args[0] ?? '') ? [after(0)] : [];
  if (program === 'find') return args.flatMap((arg, index) => (/^-(exec|ok)(dir)?$/.test(arg) ? after(index) : []));
  const at = args.findIndex((arg) => arg === 'exec' || arg === 'dlx');
  return at < 0 ? [] : [after(at)];
}
