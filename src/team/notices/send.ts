// One run of the user's notifier.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import prettyMs from 'pretty-ms';
import { clip, LONGEST } from '../../common/caps.js';
import { printable, printableLine } from '../../common/printable.js';
import { shellWord } from '../../common/shell-word.js';
import { digest } from '../../common/slug.js';
import type { Home } from '../../store/home.js';
import type { Environment, ProcessResult } from '../../system/process.js';
import { redactor } from '../../system/redact.js';
import { createSupervisor } from '../../system/supervisor.js';
import type { Matter, Notice } from '../../views/notices.js';

export const NOTIFIER_TIMEOUT_MS = 30_000;
const LONGEST_TEXT = 200;

/** The checkout that a notice is sent from. */
export interface Origin {
  home: Home;
  name: string;
  /** Whether commands reach the team with no `--team`. */
  isDefault: boolean;
  env: Environment;
}

export function noticeOf(matter: Matter, { home, name, isDefault, env }: Origin, dashboard?: string): Notice {
  const { event, cause, key, title, detail, steps, run = null, task = null } = matter;
  // Before any cut, which could leave half a key.
  const hide = redactor(env);
  const program = `${env.TROUPE_COMMAND ?? 'troupe'}${isDefault ? '' : ` --team ${shellWord(name)}`}`;
  const choices = steps.map(([command, purpose]) => ({ command: hide(`${program} ${command}`), purpose }));
  const line = printableLine(hide(`${name}: ${title}${detail ? `. ${detail}` : '.'}`));
  return {
    id: digest(`${name} ${key}`, 16),
    event,
    cause,
    // A cut may fall inside a character.
    text: clip(line, LONGEST_TEXT).replace(/[\ud800-\udbff](?=…$)/, ''),
    detail: detail ? clip(printable(hide(detail)), LONGEST.reason) : null,
    command: choices[0]?.command ?? '',
    choices,
    link: dashboard ? `${dashboard}${run ? `#/graph?${new URLSearchParams({ run })}` : ''}` : null,
    team: name,
    dir: home.root,
    run,
    task: task && hide(task),
    at: new Date().toISOString(),
  };
}

/** Resolves with what went wrong, if anything did. That is kept for `lastFailure`, until a notice gets through. */
export async function send(
  command: string,
  notice: Notice,
  { home, env }: Origin,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const input = `${JSON.stringify(notice)}\n`;
  const spec = { command, cwd: home.root, env, input, signal, timeoutMs: NOTIFIER_TIMEOUT_MS };
  const result = await createSupervisor(join(home.stateDir, 'processes')).run(spec);
  const how = howItFailed(result);
  const said = printableLine(result.output.trim().slice(-LONGEST.excerpt));
  const failure = how && `The notifier ${how}.${said ? ` It said: ${said}` : ''}\nIt was to tell you: ${notice.text}`;
  const file = failureFile(home);
  await (failure ? writeFile(file, `${failure} (${notice.at})`) : rm(file, { force: true })).catch(() => {});
  return failure;
}

/** How the latest notice from this checkout failed, if it did. */
export async function lastFailure(home: Home): Promise<string | undefined> {
  const failure = await readFile(failureFile(home), 'utf8').catch(() => undefined);
  return failure && `${failure}\nMend \`notify\`, and try it with \`troupe doctor --notify\`.`;
}

function howItFailed({ ended, exitCode }: ProcessResult): string | undefined {
  if (ended === 'timeout') return `was stopped after ${prettyMs(NOTIFIER_TIMEOUT_MS)}`;
  if (ended === 'aborted') return 'was stopped, as it had not ended when Troupe did';
  if (ended === 'unstartable') return 'could not be started';
  if (exitCode === 0) return undefined;
  return exitCode === null ? 'was ended by a signal' : `exited with ${exitCode}`;
}

function failureFile({ stateDir }: Home): string {
  return join(stateDir, 'notifier-failure.txt');
}
