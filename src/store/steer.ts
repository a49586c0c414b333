import { randomUUID } from 'node:crypto';
import type { Sender } from '../actors/sender.js';
import type { Bus } from '../bus/bus.js';
import { TroupeError } from '../common/errors.js';
import { taskNamed } from '../common/task-named.js';
import { type Fate, type RunEvent, runEventSchema, runJournal } from '../machines/events.js';
import { parts } from '../machines/plan.js';
import { isOver } from '../machines/steering/plan.js';
import { everyTask, isCalled } from '../machines/steering/standing.js';
import { checkedSteer, describeFate, tooLate } from '../machines/steering/words.js';
import type { RunView, TaskView } from '../views/run-view.js';
import { firstIn } from './listen.js';

/** What came of a steer, as far as is known. */
export interface Steered {
  task: string;
  fate: Exclude<Fate, 'late' | 'refused'>;
  /** The same in a sentence. */
  message: string;
}

export interface SteerRequest {
  task: string;
  text: string;
  /** `person`, or a member's name. */
  from: string;
  /** Whether a host takes the run's jobs. If none does, no word from a worker is waited for. */
  isDriven?: boolean;
  /** The same id again has no further effect. */
  id?: string;
}

type Noted = Extract<RunEvent, { type: 'steer.noted' }>;

/** For the task's word, which a paused owner holds back, and then for its worker's. */
const PATIENCE_MS = { task: 20_000, worker: 10_000 };

/** Has a task of a run, or a mission's leaf, take some words. Throws why it does not. */
export async function steerTask(
  { bus, sender }: { bus: Bus; sender: Sender },
  view: RunView,
  { task: name, text, from, isDriven = true, id = randomUUID() }: SteerRequest,
): Promise<Steered> {
  const { id: task, plan, index, owner, steers = [] } = openTask(view, name);
  const steer = { id, from, text: checkedSteer(text, steers) };
  const range = { filter: bus.subjects.journal(runJournal(view.run)), from: (await bus.end('journal')) + 1 };
  const word = async (ms: number, isNews: (noted: Noted) => boolean): Promise<Noted | undefined> => {
    const patience = AbortSignal.timeout(ms);
    return firstIn(bus, 'journal', range, patience, ({ type, body }) => {
      const event = type === 'steer.noted' ? runEventSchema.safeParse({ ...body, type }).data : undefined;
      const isOurs = event?.type === 'steer.noted' && event.steer.id === id && event.plan === plan;
      return isOurs && isNews(event) ? event : undefined;
    }).catch((error: unknown) => {
      if (patience.aborted) return undefined;
      throw error;
    });
  };

  await sender.send(parts.assignment(plan, index, owner), { type: 'steer', steer }, { id });
  const first = await word(PATIENCE_MS.task, () => true);
  const isOpen = ({ fate }: Noted): boolean => fate === 'recalled' || (fate === 'sent' && isDriven);
  const last = first && isOpen(first) ? await word(PATIENCE_MS.worker, (noted) => !isOpen(noted)) : undefined;
  const { fate = 'sent', reason = '' } = last ?? first ?? {};
  if (fate === 'late') throw new TroupeError('task-ended', reason);
  if (fate === 'refused') throw new TroupeError('cannot-steer', reason);
  return { task, fate, message: describeFate(task, fate) };
}

/** A task of the run goes before a leaf of the same name, and a leaf of the latest round before earlier ones. */
export function taskOrLeaf(view: RunView, name: string): TaskView {
  const own = view.tasks.find(({ id }) => id === name);
  if (own) return own;
  const leaves = everyTask(view).filter((task) => isCalled(task, name));
  const [open, rival] = leaves.filter((leaf) => !isOver(leaf));
  if (open && rival)
    throw new TroupeError('ambiguous', `Several missions have a leaf ${name}. Name one as ${open.mission}/${name}.`);
  return open ?? leaves.at(-1) ?? taskNamed(everyTask(view), name);
}

function openTask(view: RunView, name: string): TaskView {
  const task = taskOrLeaf(view, name);
  if (view.goal && !view.goal.amends && view.goal.state !== 'approved') {
    const advice = 'Say what to change in its plan with `troupe answer TEXT`.';
    throw new TroupeError('cannot-steer', `The run ${view.run} has no approved plan. ${advice}`);
  }
  if (isOver(task)) throw new TroupeError('task-ended', tooLate(task.id, task.state));
  return task;
}
