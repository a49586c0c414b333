import { clip, LONGEST } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { argumentOf } from '../../contract/check-kinds.js';
import type { Check, Settings } from '../../contract/model.js';
import { runChecks, takeBaseline } from '../../evidence/checks.js';
import { ranOutOfTime } from '../../evidence/command.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Baseline } from '../../evidence/subject.js';
import { CommandFailure } from '../../workspace/lease.js';
import { BasePasses } from '../shared/base-passes.js';
import { type JobWorkspace, PROJECT_TIMEOUT_MS } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { explainRed, type RedCommand } from './red-base.js';

const MOST_EXPLAINED = 3;

export interface BaseVerdict {
  evidence: Evidence[];
  baseline: Baseline;
  /** Those that fail, and for the first few what the cause is. */
  red: { check: Check; why?: string }[];
}

interface Manner {
  /** Lets a remembered pass stand for a check. */
  recalls?: boolean;
  /** Called when the commit is installed, and a command is about to run. */
  beforeCommands?(): void;
}

/** Runs the project's checks on a commit that no work has touched. Throws, with the cause, if it cannot be installed or built. */
export async function checkBase(
  runtime: Runtime,
  workspace: JobWorkspace,
  commit: string,
  settings: Settings,
  { recalls, beforeCommands }: Manner = {},
): Promise<BaseVerdict> {
  const { checks } = settings;
  const subject = await workspace.subject(commit, { timeoutMs: PROJECT_TIMEOUT_MS });
  const around = { repository: subject.repository, workspace: settings.workspace, env: runtime.env };
  const explain = (red: Pick<RedCommand, 'seen' | 'isCheck'>, passes: () => Promise<boolean>): Promise<string> =>
    explainRed(
      {
        ...red,
        dir: workspace.lastDir,
        passesWith: (paths) =>
          workspace.withCopies(paths, passes).catch(() => {
            subject.signal.throwIfAborted();
            return false;
          }),
      },
      around,
    );

  const take = async (): Promise<Omit<BaseVerdict, 'red'>> => {
    const hasCommands = checks.some((check) => 'command' in check);
    const passes = hasCommands ? await BasePasses.of(runtime, workspace, settings, commit) : undefined;
    return takeBaseline(checks, subject, async (check, run) => {
      if (!('command' in check)) return run();
      const item = recalls ? passes?.recall(check) : undefined;
      if (item) return { evidence: [item], baseline: 'junit' in check && check.junit ? { [check.command]: [] } : {} };
      beforeCommands?.();
      const taken = await run();
      passes?.note(check, taken.evidence[0]);
      return taken;
    });
  };
  const taken = await workspace.confirm(commit, take).catch(async (error: unknown) => {
    if (!(error instanceof CommandFailure) || subject.signal.aborted) throw error;
    const why = await explain({ seen: { ...error.result, command: error.command }, isCheck: false }, () =>
      subject.checkout(commit).then(() => true),
    );
    throw new TroupeError('workspace-command-failed', `${error.problem}\n${why}`, { cause: error });
  });
  const red: BaseVerdict['red'] = [];
  for (const check of checks) {
    const seen = taken.evidence.find((item) => !item.passed && nameOf(item) === argumentOf(check));
    if (!seen) continue;
    const passes = async (): Promise<boolean> => (await runChecks([check], subject)).every(({ passed }) => passed);
    const why =
      seen.kind === 'command' && red.length < MOST_EXPLAINED
        ? await explain({ seen: { ...seen, ended: ranOutOfTime(seen) ? 'timeout' : 'exited' }, isCheck: true }, passes)
        : undefined;
    red.push({ check, why: why && clip(`${seen.problem}\n${why}`, LONGEST.reason) });
  }
  return { ...taken, red };
}

function nameOf(item: Evidence): string | undefined {
  return item.kind === 'command' ? item.command : 'path' in item ? item.path : undefined;
}
