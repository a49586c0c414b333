// What a notifier is told, worked out from how things stand.
import { z } from 'zod';
import type { Envelope } from '../bus/envelope.js';
import { counted } from '../common/counted.js';
import { AMENDED } from '../machines/goal/words.js';
import { isLongPause } from '../machines/limits/back-off.js';
import { everyTask, fullName, isOpen } from '../machines/steering/standing.js';
import { naming, type Step, stepsOf, waysAfter } from '../machines/steering/waits.js';
import type { OpenQuestion } from '../machines/talk/questions.js';
import { type Need, ofForge, ofHalts, ofHold, ofLimit, ofQuestion, ofTasks, stopOfFailure } from './inbox.js';
import { hasGivenUp } from './needs.js';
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
  const waiting = [...ofHalts(view), ...ofHold(view), ...newsOfTasks(view)].map(matterOf);
  return [...waiting, ...ofEnding(view), ...ofForge(view).map(matterOf)].map((matter) => ({
    ...matter,
    run,
    key: `${run} ${plan} ${matter.key}`,
    steps: [...matter.steps, STATUS].map(([command, purpose]) => [naming(run, command), purpose]),
  }));
}

function newsOfTasks(view: RunView): Need[] {
  if (view.state !== 'running' && view.state !== 'waiting') return [];
  const tellsFailures = !view.halts?.length && goesOn(everyTask(view));
  const failures = new Set<string | undefined>();
  return ofTasks(view).filter(({ cause, detail }) => {
    // A person knows what they hold.
    if (cause !== 'retry') return cause !== 'handback';
    // A refused key fails many tasks, and the first stands for them.
    return tellsFailures && !failures.has(detail) && failures.add(detail);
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

function afterEnding({ run, state, branch, tasks, goal, forge }: RunView, failed: TaskView | undefined): Step[] {
  if (state === 'accepted') return branch && !forge ? stepsOf(waysAfter('acceptance', run)).slice(0, 1) : [];
  if (state !== 'failed') return [];
  if (failed) return stepsOf(waysAfter('failedTask', failed.id));
  if (goal?.state === 'failed' && !goal.amends) return stepsOf(waysAfter('failedPlanning', run));
  return stepsOf(waysAfter(stopOfFailure(tasks), run));
}

/** `asking` is the id of the event that put it: a boundary that is disputed again has the same question. */
export function matterOfQuestion(question: OpenQuestion, asking: string): Matter {
  const { serves } = question;
  return { ...matterOf(ofQuestion(question)), key: asking, run: serves?.run, task: serves?.task };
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
  return { ...matterOf(ofLimit(limit.reason, limit.type === 'day.spent' ? undefined : limit.agent)), key: id };
}

function matterOf({ cause, key, title, detail, task, ways }: Need): Matter {
  const name = task && fullName(task);
  const named = name === undefined ? { title } : { title: `Task ${name}: ${title}`, task: name };
  return { event: 'waiting', cause, key, ...named, detail, steps: stepsOf(ways) };
}
