import { TroupeError } from '../../common/errors.js';
import { limitsFor } from '../../machines/steering/plan.js';
import { USER } from '../../machines/step.js';
import { isDriven, runWith } from '../../store/runs.js';
import { type Steered, steerTask, taskOrLeaf } from '../../store/steer.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { currentView } from './drive.js';
import { post } from './post.js';
import { goOn, type SteerOptions } from './steer.js';

export interface SteerTaskOptions extends SteerOptions {
  /** Gets what came of the words as soon as that is known, which may be long before the run has ended. */
  onSteered?: (steered: Steered) => void;
}

/** Gives a task a person's words. */
export async function steerAsPerson(
  hosting: Hosting,
  task: string,
  text: string,
  options: SteerTaskOptions,
): Promise<RunReport & { steered: Steered }> {
  const { session } = hosting;
  const view = await currentView(hosting, options.run ?? (await runWith(session, task, { needsLive: true })));
  const steered = await steerTask(session, view, {
    task,
    text,
    from: USER,
    isDriven: await isDriven(session, view),
  });
  options.onSteered?.(steered);
  return { ...(await goOnUnlessDriven(hosting, view.run, options)), steered };
}

/** A task as a person last saw it. */
export interface TaskSeen {
  run: string;
  task: string;
  attempt?: number;
  /** Of whoever held it. */
  folder?: string;
}

/** As `steerAsPerson`, once for each `id`, for one who follows the run and so need not wait for the worker's word. */
export async function steerOnce(hosting: Hosting, request: TaskSeen & { text: string; id?: string }): Promise<void> {
  const { run, task, text, id } = request;
  const view = await currentView(hosting, run);
  if (id === undefined || !taskOrLeaf(view, task).steers?.some((steer) => steer.id === id)) {
    requireAsSeen(view, request);
    await steerTask(hosting.session, view, { task, text, id, from: USER, isDriven: false });
  }
  await goOnUnlessDriven(hosting, view.run, { wait: false });
}

export function requireAsSeen(view: RunView, { task, attempt, folder }: TaskSeen): void {
  const { id, attempts, holder } = taskOrLeaf(view, task);
  const advice = 'Nothing was done. Look at it again, and decide again.';
  if (attempt !== undefined && attempt !== attempts)
    throw new TroupeError('outdated', `The task ${id} has gone on to attempt ${attempts} since you looked. ${advice}`);
  if (folder !== undefined && holder && folder !== holder.folder)
    throw new TroupeError('outdated', `The task ${id} has been taken over anew, in ${holder.folder}. ${advice}`);
}

/** A run that another host has is in good hands, and may take hours. One that only this has would stop at `close`. */
export async function goOnUnlessDriven(hosting: Hosting, run: string, options: SteerOptions): Promise<RunReport> {
  const view = await currentView(hosting, run);
  const isLeft = options.wait !== true && (await isDriven(hosting.session, view, hosting.host.peers.self.id));
  if (!isLeft) return goOn(hosting, view, [], options);
  await post(hosting, run, limitsFor(view, options));
  return runReport(view, true);
}
