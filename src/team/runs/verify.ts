import { shortHash } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import type { Evidence } from '../../evidence/evidence.js';
import { JobWorkspace } from '../../jobs/shared/job-workspace.js';
import type { Runtime } from '../../jobs/shared/runtime.js';
import { brief } from '../../jobs/shared/task-checks.js';
import { wholeRun } from '../../jobs/shared/whole-run.js';
import { logFile } from '../../store/home.js';
import { readRun } from '../../store/journal.js';
import { queueState } from '../../store/machine-state.js';

export interface Verification {
  run: string;
  ok: boolean;
  branch: string;
  /** Where the branch stands now, and where the run left it. */
  head: string;
  recordedHead: string;
  tasks: { id: string; passed: boolean; evidence: Evidence[] }[];
  /** The install, and the project's checks. */
  project: Evidence[];
  /** Tasks that were not accepted, without which the branch is not the run's result. */
  missing: string[];
  /** Outputs whose sha256 is not the one that was accepted. */
  mismatches: { task: string; path: string; expected: string | null; actual: string | null }[];
}

/** Runs a finished run's repeatable checks again in a clean room, on its branch as it stands, and compares the outputs' hashes. */
export async function verify(runtime: Runtime, typed?: string): Promise<Verification> {
  const { bus, home } = runtime.session;
  const view = await readRun(bus, typed);
  await runtime.session.sharedFiles?.showBranch(view);
  const { run, plan: planId, state, branch, head: recordedHead, tasks: views } = view;
  if (state === 'running' || state === 'waiting')
    throw new TroupeError('not-finished', `The run ${run} has not finished. Run \`troupe resume\` first.`);
  if (!branch || !recordedHead)
    throw new TroupeError('no-branch', `The run ${run} changed no files, so there is nothing to verify.`);
  const [plan, repository] = await Promise.all([runtime.plans.get(planId), runtime.repository()]);
  const head = await repository.readRef(`refs/heads/${branch}`);
  if (!head)
    throw new TroupeError(
      'no-branch',
      `The branch ${branch} is gone. Bring it back with \`git branch ${branch} ${shortHash(recordedHead)}\`.`,
    );

  return JobWorkspace.lend(runtime, plan.settings, logFile(home, run, 'verify'), bus.signal, async (workspace) => {
    const result: Omit<Verification, 'ok'> = {
      run,
      branch,
      head,
      recordedHead,
      tasks: [],
      project: [],
      missing: views.filter((task) => task.state !== 'accepted').map(({ id }) => id),
      mismatches: [],
    };
    const { install, tasks, project } = await wholeRun(workspace, plan, await queueState(runtime, plan));
    result.project = await install.check(head);
    if (result.project.some(({ passed }) => !passed)) return { ...result, ok: false };
    for (const { id, index } of views.filter((task) => task.state === 'accepted')) {
      const evidence = brief((await tasks[index]?.check(head)) ?? []);
      result.tasks.push({ id, passed: evidence.every(({ passed }) => passed), evidence });
      for (const item of evidence) {
        if (item.kind !== 'file') continue;
        const expected = (await repository.hashFile(recordedHead, item.path)) ?? null;
        if (expected !== item.sha256)
          result.mismatches.push({ task: id, path: item.path, expected, actual: item.sha256 });
      }
    }
    result.project = [...result.project, ...brief(await project.check(head))];
    const passed = [...result.tasks, ...result.project].every((each) => each.passed);
    const faults = result.missing.length + result.mismatches.length;
    return { ...result, ok: passed && faults === 0 && head === recordedHead };
  });
}
