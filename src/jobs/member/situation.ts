// What a member that wakes is told of the work under way, and the commit on which it stands.

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { clip, LONGEST } from '../../common/caps.js';
import { bullets, code, paragraphs, quoted } from '../../contract/manifest/markup.js';
import type { Letter } from '../../machines/talk/letter.js';
import { latestRun, readRun } from '../../store/journal.js';
import { queueState } from '../../store/machine-state.js';
import { isDriven, liveRuns } from '../../store/runs.js';
import type { RunView } from '../../views/run-view.js';
import { describeAim } from '../shared/aim.js';
import { describeInterface, outline, type RunTask, tasksOf } from '../shared/run-tasks.js';
import type { Runtime } from '../shared/runtime.js';

export interface Situation {
  /** The run that the letter serves, then the live ones in which the member has a task, the newest first. */
  runs: RunView[];
  /** Its tasks in the latest run, where that has ended. */
  ended: RunTask[];
  /** The head of the first of `runs` whose work is current, or else the user's HEAD. */
  commit: string | null;
  standsOn?: string;
}

const MOST_RUNS = 3;
const MOST_OWN = 10;
const MOST_OTHERS = 20;

export async function situationOf(runtime: Runtime, member: string, { serves }: Letter): Promise<Situation> {
  const { bus, memory, plans } = runtime;
  const isIn = ({ tasks }: RunView): boolean => tasks.some(({ owner }) => owner === member);
  const live = (await liveRuns(bus)).reverse().filter((view) => isIn(view) && view.run !== serves?.run);
  const runs = [...(serves ? [await readRun(bus, serves.run)] : []), ...live].slice(0, MOST_RUNS);
  const last = runs.length === 0 && (await latestRun(bus)) ? await tasksOf(runtime, await readRun(bus)) : [];
  const ended = last.filter(({ task }) => task.owner === member);
  const users = await memory.head();
  for (const view of runs) {
    const plan = await plans.get(view.run === serves?.run ? serves.plan : view.plan);
    if (!plan.stored.git) continue;
    const { head } = await queueState(runtime, plan);
    // A run that was left long ago must not hide what the user has committed since.
    const isCurrent =
      view.run === serves?.run ||
      (await isDriven(runtime, view)) ||
      (users !== null && (await (await runtime.repository()).isAncestor(users, head)));
    if (isCurrent) return { runs, ended, commit: head, standsOn: view.run };
  }
  return { runs, ended, commit: users };
}

/** As they stand now, which may be later than the prompt. */
export async function tasksAround(runtime: Runtime, { runs, ended }: Situation): Promise<RunTask[]> {
  const tasks = await Promise.all(runs.map(async ({ run }) => tasksOf(runtime, await readRun(runtime.bus, run))));
  return [...tasks.flat(), ...ended];
}

export async function describeRuns(
  runtime: Runtime,
  member: string,
  { runs }: Situation,
  scratch: string,
): Promise<string> {
  const describe = async (view: RunView): Promise<string> => {
    const all = await tasksOf(runtime, view);
    const own = all.filter(({ task }) => task.owner === member);
    const shown = own.filter(({ view }) => own.length <= MOST_OWN || view.state !== 'accepted').slice(0, MOST_OWN);
    const rest = all.filter((each) => !shown.includes(each));
    const more = rest.length > MOST_OTHERS ? [`And ${rest.length - MOST_OTHERS} more.`] : [];
    const listed = [...rest.slice(0, MOST_OTHERS).map(({ task, view }) => outline(task, view.state)), ...more];
    const folder = join(scratch, view.run);
    await mkdir(folder, { recursive: true });
    const aim = await describeAim(runtime, await runtime.plans.get(view.plan), folder);
    return paragraphs(
      `### The run ${code(view.run)}`,
      aim && `The person asked for this:\n\n${aim}`,
      ...shown.map(describeOwn),
      listed.length > 0
        ? `${own.length > 0 ? 'Its other tasks' : 'You have no task in it. Its tasks'}:\n\n${bullets(listed)}`
        : '',
    );
  };
  return paragraphs(...(await Promise.all(runs.map(describe))));
}

export function describeEnded({ ended }: Situation): string {
  return bullets(ended.slice(0, MOST_OWN).map(({ task, view }) => outline(task, view.state)));
}

function describeOwn(own: RunTask): string {
  const said = (own.view.steers ?? []).map(({ text }) => quoted(clip(text, LONGEST.excerpt)));
  return paragraphs(`Your task ${describeInterface(own)}`, said.length > 0 ? 'Its worker has been told:' : '', ...said);
}
