// What a person probably meant, where a command was given the wrong kind of word.

import { existsSync, statSync } from 'node:fs';
import { codeOf, TroupeError } from '../common/errors.js';
import { shellWord } from '../common/shell-word.js';
import type { Session } from '../session/session.js';
import type { Invocation } from './invocation.js';

export const ONE_FILE_EACH = 'Each file needs its own --attach';

/** In `"goal" --attach a.md b.png`, the second file is one more argument. */
export function refuseStrayFiles(invocation: Invocation): void {
  const { args } = invocation;
  const attached = invocation.list('attach');
  const files = args.filter((word) => existsSync(word) && statSync(word).isFile());
  if (attached.length === 0 || args.length < 2 || args.length - files.length > 1) return;
  const flags = [...attached, ...files].map((file) => `--attach ${shellWord(file)}`);
  throw new TroupeError('usage', `${ONE_FILE_EACH}: ${flags.join(' ')}`);
}

/** For the failure of a command whose first argument is a task. */
export function ifRunWasNamed(invocation: Invocation, verb: string): (error: unknown) => Promise<never> {
  return advising(invocation, ['unknown-task'], async ({ bus }, name) => {
    const run = await (await import('../store/journal.js')).findRun(bus, name);
    return `That is a run. Name it with --run: \`${invocation.program} ${verb} --run ${run}\`.`;
  });
}

/** For the failure of `steer`. */
export function ifMemberWasNamed(invocation: Invocation): (error: unknown) => Promise<never> {
  return advising(invocation, ['unknown-task', 'no-run'], async (session, name) => {
    await (await import('../session/known-member.js')).requireMember(session, name);
    return `That is a member. To write to it, use \`${invocation.program} send ${shellWord(name)} TEXT\`.`;
  });
}

/** For the failure of `send`. */
export function ifTaskWasNamed(invocation: Invocation): (error: unknown) => Promise<never> {
  return advising(invocation, ['unknown-member'], async ({ bus }, name) => {
    const { hasTask, liveRuns } = await import('../store/runs.js');
    const views = [await (await import('../store/journal.js')).readRun(bus), ...(await liveRuns(bus))];
    if (!views.some((view) => hasTask(view, name))) return undefined;
    return `That is a task. To tell its worker something, use \`${invocation.program} steer ${shellWord(name)} TEXT\`.`;
  });
}

/** If `advise` throws or has nothing to say, the error stays as it is. */
function advising(
  invocation: Invocation,
  codes: readonly string[],
  advise: (session: Session, name: string) => Promise<string | undefined>,
): (error: unknown) => Promise<never> {
  return async (error) => {
    const [name] = invocation.args;
    if (error instanceof TroupeError && name !== undefined && codes.includes(codeOf(error) ?? '')) {
      const advice = await invocation.read((session) => advise(session, name)).catch(() => undefined);
      if (advice) error.message += `\n${advice}`;
    }
    throw error;
  };
}
