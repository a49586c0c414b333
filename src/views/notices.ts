// What a notifier is told, worked out from how things stand.
import { z } from 'zod';
import type { Envelope } from '../bus/envelope.js';
import { counted } from '../common/counted.js';
import { shellWord } from '../common/shell-word.js';
import { isPassing } from '../machines/escort/standing.js';
import { AMENDED } from '../machines/goal/words.js';
import { isLongPause } from '../machines/limits/back-off.js';
import { disputeIn } from '../machines/steering/question.js';
import { everyTask, fullName, isOpen, isUnbegun } from '../machines/steering/standing.js';
import { commandsFor, naming, type Step } from '../machines/steering/waits.js';
import type { OpenQuestion } from '../machines/talk/questions.js';
import { forgeSteps } from './forge.js';
import { describeRunHold, hasGivenUp, holdOf, standing, tasksInNeed } from './needs.js';
import type { RunView, TaskView } from './run-view.js';
import { isUnderWay } from './status.js';

export const noticeSchema = z.object({
  id: z.string().describe('The same if this notice comes again, as it may after a crash.'),
  event: z.enum(['waiting', 'ended', 'test']),
  cause: z.string().describe('What is waited for, such as `approval`, or how the run ended, such as `accepted`.'),
  text: z.string().describe('One short line, for an alert. It may quote an agent.'),
  detail: z.string().nullable().describe('The whole question, reason or answer.'),
  command: z.string().describe('What answers it. A word in capitals is for the person to fill in.'),
  choices: z.array(z.object({ command: z.string(), purpose: z.string() })).describe('That, and the other answers.'),
  link: z.string().nullable().describe("The dashboard's address, with its token, while `troupe ui` serves it here."),
  team: z.string(),
  dir: z.string().describe('The checkout in which the commands work.'),
  run: z.string().nullable(),
  task: z.string().nullable(),
  at: z.string().describe('When it was sent, in ISO 8601.'),
});
export type Notice = z.infer<typeof noticeSchema>;

/** A notice, less what depends on where it is sent from. */
export interface Matter extends Pick<Notice, 'event' | 'cause'> {
  /** The same for as long as it lasts, on every host, and never again. */
  key: string;
  title: string;
  detail?: string;
  steps: Step[];
  run?: string;
  task?: string;
}

const STATUS: Step = ['status', 'see how it stands'];

/** The types of the events after which a run may have a new matter. */
export const TURNING_POINT =
  /^((run|goal|task)\.(waiting|failed)|(run|goal)\.cancelled|run\.accepted|task\.blocked|machine\.halted)$/;

/** All that a person should have heard of a run as it stands. */
export function mattersOf(view: RunView): Matter[] {
  const { run, plan } = view;
  return [...ofHalts(view), ...ofHold(view), ...ofTasks(view), ...ofEnding(view), ...ofForge(view)].map((matter) => ({
    ...matter,
    run,
    key: `${run} ${plan} ${matter.key}`,
    steps: [...matter.steps, STATUS].map(([command, purpose]) => [naming(run, command), purpose]),
  }));
}

function ofHalts({ halts = [] }: RunView): Matter[] {
  const steps: Step[] = [
    ['resume', 'go on, once the cause is gone'],
    ['retry', 'start what is unfinished afresh, from its files'],
  ];
  return halts.map((detail) => waiting('halt', `halt ${detail}`, 'The run has halted', detail, steps));
}

function ofHold(view: RunView): Matter[] {
  const { run, goal, since, spending } = view;
  const hold = holdOf({ ...view, status: view.state });
  const { waitsFor, waitId, reason } = hold;
  if (!waitsFor) return [];
  const ofGoal = goal?.state === 'waiting' ? goal : undefined;
  // A goal's wait is announced twice, as its own and as the run's, so the time cannot name it.
  const key = `${waitsFor} ${waitId ?? (ofGoal ? `${ofGoal.plan} ${spending.length}` : since)}`;
  const steps = commandsFor(ofGoal ? 'goal' : 'run', hold, run);
  return [
    waiting(waitsFor, key, describeRunHold(waitsFor), reason ?? ofGoal?.text, steps[0] ? steps : [['resume', 'go on']]),
  ];
}

function ofTasks(view: RunView): Matter[] {
  if (view.state !== 'running' && view.state !== 'waiting') return [];
  const tasks = everyTask(view).toSorted((a, b) => a.since.localeCompare(b.since));
  const tellsFailures = !view.halts?.length && goesOn(tasks);
  const seen = new Set<string>();
  return tasksInNeed(view, tasks).flatMap((task): Matter[] => {
    const { plan, index, state, waitsFor, waitId, since, reason } = task;
    // The person holds the one, and the leader puts a question about the other.
    if (waitsFor === 'handback' || disputeIn(reason ?? '')) return [];
    const hasFailed = state !== 'waiting';
    // A paused provider or a refused key stops many tasks, and the first stands for them.
    const shared = hasFailed ? `failed ${reason}` : waitsFor === 'provider' ? waitsFor : `${plan} ${index}`;
    if (seen.has(shared) || (hasFailed && !tellsFailures)) return [];
    seen.add(shared);
    const name = fullName(task);
    const cause = hasFailed ? 'retry' : (waitsFor ?? state);
    const steps = hasFailed ? afterFailure(name) : commandsFor('task', task, name);
    const key = `${plan} ${index} ${cause} ${waitId ?? since}`;
    return [{ ...waiting(cause, key, `Task ${name}: ${standing(task)}`, reason, steps), task: name }];
  });
}

/** Otherwise the run is about to end, which tells of its failures. */
function goesOn(tasks: readonly TaskView[]): boolean {
  const accepted = new Set(tasks.filter(({ state }) => state === 'accepted').map(({ id }) => id));
  return tasks.some(
    (task) =>
      task.state === 'waiting' ||
      isUnderWay(task, tasks) ||
      (task.state === 'pending' && task.dependsOn.every((id) => accepted.has(id))),
  );
}

function ofEnding(view: RunView): Matter[] {
  const { state, since, reason, goal, tasks, halts } = view;
  const isBeingAmended = reason === AMENDED && goal && isOpen(goal);
  if (state === 'running' || state === 'waiting' || isBeingAmended || (halts?.length && state === 'failed')) return [];
  const failed = tasks.find((task) => hasGivenUp(view, task));
  const accepted = tasks.filter((task) => task.state === 'accepted').length;
  const count = tasks.length > 0 ? `, with ${accepted} of ${counted(tasks.length, 'task')} accepted` : '';
  const title = `The run ${state === 'failed' ? 'failed' : `was ${state}`}${count}`;
  const detail = failed?.reason && state === 'failed' ? `${failed.id}: ${failed.reason}` : reason;
  return [{ event: 'ended', cause: state, key: `${state} ${since}`, title, detail, steps: afterEnding(view, failed) }];
}

/** A forge that is down or limited needs nobody. */
function ofForge(view: RunView): Matter[] {
  const { state, reason, waitId, code = '', head } = view.forge ?? {};
  if (state === 'waiting')
    return [
      waiting('forge', `forge ${waitId}`, 'Its pull request needs a decision', reason, forgeSteps(view).slice(1)),
    ];
  if (state !== 'retrying' || isPassing({ code })) return [];
  return [
    waiting('forge', `forge ${code} ${head}`, 'Its pull request is held up', reason, [
      ['pr', 'try again, once that is mended'],
    ]),
  ];
}

function afterEnding({ state, branch, tasks, goal, forge }: RunView, failed: TaskView | undefined): Step[] {
  if (state === 'accepted' && forge) return [];
  if (state === 'accepted') return branch ? [['apply', 'bring the result to your branch']] : [];
  if (state !== 'failed') return [];
  if (failed) return afterFailure(failed.id);
  return isUnbegun(tasks) || (goal?.state === 'failed' && !goal.amends) ? [['resume', 'try again']] : [];
}

function afterFailure(name: string): Step[] {
  const task = `${name.startsWith('-') ? '-- ' : ''}${shellWord(name)}`;
  return [
    [`retry ${task}`, 'try again'],
    [`logs ${task}`, 'see its output'],
  ];
}

/** `asking` is the id of the event that put it: a boundary that is disputed again has the same question. */
export function matterOfQuestion({ id, asker, text, move, serves }: OpenQuestion, asking: string): Matter {
  const waitsFor = move ? 'approval' : 'answer';
  const matter = waiting(waitsFor, asking, `${asker} asks`, text, commandsFor('member', { waitsFor }, id));
  return { ...matter, run: serves?.run, task: serves?.task };
}

const limitSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('day.spent'), reason: z.string() }),
  z.object({
    type: z.literal('provider.paused'),
    agent: z.string(),
    reason: z.string(),
    needsPerson: z.boolean(),
    ms: z.number().default(0),
  }),
]);

/** For an event that says that the whole team is held back, other than for a few minutes. */
export function matterOfLimit({ id, type, body }: Envelope): Matter | undefined {
  const limit = limitSchema.safeParse({ ...body, type }).data;
  if (!limit) return undefined;
  if (limit.type === 'provider.paused' && !limit.needsPerson && !isLongPause(limit.ms)) return undefined;
  const cause = limit.type === 'day.spent' ? 'day' : 'provider';
  const title = limit.type === 'day.spent' ? "The day's budget is spent" : `${limit.agent} is paused`;
  return waiting(cause, id, title, limit.reason, commandsFor('task', { waitsFor: cause }, ''));
}

function waiting(cause: string, key: string, title: string, detail: string | undefined, steps: Step[]): Matter {
  return { event: 'waiting', cause, key, title, detail, steps };
}
