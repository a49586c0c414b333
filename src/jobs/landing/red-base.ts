// Why a check fails before any work: whether the worktree is the cause, and what mends that.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { stringify } from 'yaml';
import { withDenials } from '../../common/access.js';
import { clip, nameSome } from '../../common/caps.js';
import { printable } from '../../common/printable.js';
import type { WorkspaceSettings } from '../../contract/model.js';
import { SETTINGS_FILE } from '../../contract/settings.js';
import type { Environment, ProcessResult } from '../../system/process.js';
import { BUILT } from '../../workspace/copied-files.js';
import { emptySubmodules, ignoredAmong, siblingsNamed, untrackedIn } from '../../workspace/left-out.js';
import type { Repository } from '../../workspace/workspace.js';
import { neededFiles, type PassesWith } from './needed-files.js';

const LINES_SHOWN = 8;

/** Nobody is told to commit one of these. */
const MAY_BE_SECRET = /(^|\/)\.(env|npmrc|netrc)|\.(env|pem|key|p12|local)\b|secret|credential|token/i;

const NOT_FOUND = [
  /^\S*sh: (?:(?:line )?\d+: )?([\w.+-]+): (?:command )?not found/m,
  /^(?:make(?:\[\d+\])?|\S*env): ['‘]?([\w.+-]+)['’]?: (?:No such file|Command not found)/m,
  /^\S*python[\d.]*: No module named ([\w.]+)/m,
  /^error: no such command: `([\w-]+)`/m,
  /Failed to spawn: `([\w.+-]+)`/,
  /\bspawn(?:Sync)? ([\w.+-]+) ENOENT/,
  /exec: "([\w.+-]+)": executable file not found/,
];

export interface RedCommand {
  seen: Pick<ProcessResult, 'ended' | 'output' | 'exitCode' | 'sandbox'> & { command: string };
  /** Otherwise it is an install, `setup` or `build`, whose time limit is fixed. */
  isCheck: boolean;
  /** The worktree in which it failed. */
  dir: string;
  passesWith: PassesWith;
}

export interface Surroundings {
  repository: Repository;
  workspace: WorkspaceSettings;
  env: Environment;
}

/** The end of its output, then the cause and the mend. Nothing is run in the user's checkout. */
export async function explainRed(red: RedCommand, around: Surroundings): Promise<string> {
  const lines = printable(red.seen.output)
    .split('\n')
    // A stack would push the error itself out of sight.
    .filter((line) => line.trim() && !/^\s+at .*(\)|:\d+)( \{)?$/.test(line));
  const tail = lines.slice(-LINES_SHOWN).map((line) => `  | ${clip(line, 200)}`);
  return [...tail, await causeOf(red, around)].join('\n');
}

async function causeOf(red: RedCommand, around: Surroundings): Promise<string> {
  const { command, output, exitCode, ended } = red.seen;
  const denied = printable(withDenials('', red.seen.sandbox));
  if (ended !== 'exited' || exitCode === null) return `${whyNoExit(red)} ${denied}`.trim();
  const { root } = around.repository;
  const text = `${command}\n${output}`;
  const untracked = await untrackedIn(root);
  const tool = NOT_FOUND.map((pattern) => pattern.exec(output)?.[1]).find(Boolean);
  const triesAll = !(tool && exitCode === 127);
  const needed = await neededFiles(untracked, { text, triesAll, passesWith: red.passesWith });
  if (needed) return lacking(needed, around);
  // The failure of an install has told of its denials.
  if (denied) return red.isCheck ? denied : 'The sandbox is the likely cause.';
  // Not tried, since a link would let the check change the real one.
  const siblings = siblingsNamed(text, root, red.dir).filter((path) => !around.workspace.copy.includes(path));
  if (siblings.length > 0)
    return `The worktree is the likely cause: it lacks ${nameSome(siblings)}, which lies beside your checkout. It would be linked, so checks and workers could change it.\n${copyLine(siblings, around)}`;
  if (tool) return missingTool(tool, command, around);
  const [unmade] = await unmadeFiles(text.replaceAll(`${red.dir}/`, ''), root);
  if (unmade)
    return `It names ${unmade}, which git ignores and nothing here has made. If a command makes it, ${buildLine(around)}`;
  const empty = await emptySubmodules(root);
  if (empty.length > 0)
    return `Your checkout has not fetched the submodule ${nameSome(empty)}. If the check needs it, run \`git submodule update --init\`.`;
  const uncommitted = (await around.repository.uncommitted()).filter(
    (path) => !untracked.includes(path) && path !== SETTINGS_FILE,
  );
  const unseen =
    uncommitted.length > 0
      ? ` A worktree lacks your uncommitted changes (${nameSome(uncommitted, 4)}): commit those that it needs.`
      : '';
  const silent = red.seen.sandbox
    ? ' If not, `troupe doctor --checks` with `sandbox` off shows whether that is the cause.'
    : '';
  return `No untracked file, missing tool or folder beside the checkout was found to be the cause, so it may fail in your checkout too. If it does, mend it, or take it out of \`verification\` in ${SETTINGS_FILE}.${unseen}${silent}`;
}

function whyNoExit({ seen: { command, ended }, isCheck }: RedCommand): string {
  if (ended === 'unstartable')
    return `A tool is missing: ${command.split(' ')[0]} cannot be started from your PATH. Install it.`;
  if (ended !== 'timeout') return 'Something stopped it, such as the system for want of memory.';
  const ifSlow = isCheck
    ? `give it a longer limit, such as \`timeout: 1h\`, in ${SETTINGS_FILE}`
    : 'run it once in your checkout, to fill its caches';
  return `If it is only slow, ${ifSlow}. If it watches for changes, give it the flag that runs it once.`;
}

async function lacking(needed: string[], around: Surroundings): Promise<string> {
  const ignored = await ignoredAmong(around.repository.root, needed);
  const told = needed.map((path) => `${path} (which ${ignored.includes(path) ? 'git ignores' : 'is not committed'})`);
  const forgotten = needed.filter((path) => !ignored.includes(path) && !MAY_BE_SECRET.test(path));
  const built = ignored.filter((path) => BUILT.test(path));
  const copied = needed.filter((path) => !built.includes(path) && !forgotten.includes(path));
  return [
    `The worktree is the cause: it lacks ${nameSome(told)}, and with that the check passes.`,
    ...(forgotten.length > 0
      ? [
          `To mend it, commit ${nameSome(forgotten)}. Have git ignore what must stay out, and name that in \`workspace.copy\`.`,
        ]
      : []),
    ...(copied.length > 0 ? [copyLine(copied, around)] : []),
    ...(built.length > 0 ? [`A copy of ${nameSome(built)} would go stale, so ${buildLine(around)}`] : []),
  ].join('\n');
}

function copyLine(paths: string[], { workspace }: Surroundings): string {
  const style = { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 } as const;
  return `To mend it, write this under \`workspace:\` in ${SETTINGS_FILE}:\n  copy: ${stringify([...workspace.copy, ...paths], style).trim()}`;
}

function buildLine({ repository: { root } }: Surroundings): string {
  const command = existsSync(join(root, 'package.json')) ? 'npm run build' : 'COMMAND';
  return `write your build command under \`workspace:\` in ${SETTINGS_FILE}:\n  build: ${command}`;
}

async function missingTool(tool: string, command: string, { repository, env }: Surroundings): Promise<string> {
  const isCalled = command.startsWith(`${tool} `) || command === tool;
  if (isCalled && existsSync(join(repository.root, 'node_modules/.bin', tool)))
    return `${tool} is one of the project's packages, which are not on a check's PATH. To mend it, write the check so in ${SETTINGS_FILE}:\n  ${stringify([{ test_passes: `npx ${command}` }], { lineWidth: 0 }).trim()}`;
  const isOnPath = (await which(tool, { path: env.PATH, nothrow: true })) !== null;
  const cause = isOnPath
    ? `The worktree is the cause: your PATH has ${tool}, but the project's dependencies do not. Add it to them, and commit that.`
    : `A tool is missing: ${tool} is neither on the PATH nor among the project's dependencies. Install it.`;
  return `${cause} Or take the check out of \`verification\` in ${SETTINGS_FILE}, or write under \`workspace:\` there what installs the project with it:\n  setup: COMMAND`;
}

/** Paths in a text that git ignores and the checkout lacks. */
async function unmadeFiles(text: string, root: string): Promise<string[]> {
  const paths = [...text.matchAll(/(?<![\w/.-])(?:\.\.?\/)*((?:[\w-][\w.-]*\/)+[\w.-]*\w)/g)].map(
    ([, path = '']) => path,
  );
  const absent = [...new Set(paths)].filter(
    (path) => BUILT.test(path) && !/node_modules|site-packages|\.\./.test(path) && !existsSync(join(root, path)),
  );
  return ignoredAmong(root, absent);
}
