// Hands remarks on an accepted run's work to its owners, as an amendment that needs no planner and no approval.
import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import { parseArgument } from '../../common/arguments.js';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { groupBy } from '../../common/group-by.js';
import { printable, printableLine } from '../../common/printable.js';
import { digest } from '../../common/slug.js';
import type { Settings, Task } from '../../contract/model.js';
import { readSettings } from '../../contract/settings.js';
import { hideSecrets } from '../../evidence/change/secret-patterns.js';
import { limitsOf } from '../../jobs/planning/amendment.js';
import { feedbackTasks } from '../../jobs/planning/feedback-tasks.js';
import { staff } from '../../jobs/planning/staff.js';
import { withoutOwnTasks } from '../../jobs/planning/undo.js';
import { landings } from '../../jobs/shared/landings.js';
import type { Runtime } from '../../jobs/shared/runtime.js';
import { ledToChange } from '../../jobs/task/feedback.js';
import { goalOf } from '../../machines/goal/context.js';
import type { Plan } from '../../machines/plan.js';
import { type Remark, remarkSchema, remarksOf, repliesOf, storeRemarks } from '../../store/remarks.js';
import { changeRound } from '../../store/review.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { keyHider } from './attach.js';
import { deliverable } from './deliver.js';
import { currentView, drive, viewAfter } from './drive.js';
import { tellGoal } from './drive-goal.js';
import { refuseWhileAmended, startUnasked, storeAmendment, withSandbox } from './goal.js';

export type { Remark };

export interface Reply {
  /** The remark's. */
  id: string;
  owner: string;
  /** Empty where a comment on the whole needs no answer. */
  text: string;
  /** Where files changed for it. */
  commit?: string;
}

const DISPLACED = 'Another amendment took its place.';
const MOST_REMARKS = 200;
/** Of a longer log the end is kept. */
const LONGEST_LOG = 2_000_000;

/** The plan from which a round was dropped. */
const droppedSchema = z.object({ from: z.string() });

/**
 * Resolves once the run is at work on the remarks. `round` names them: a round that the run has had is not given again.
 * With `sandbox`, the run works in the sandbox from then on.
 */
export async function giveFeedback(
  hosting: Hosting,
  run: string,
  round: string,
  remarks: readonly Remark[],
  options: { sandbox?: boolean } = {},
): Promise<void> {
  const { runtime } = hosting;
  const safe = await checkedRemarks(hosting, remarks);
  const view = await afterLaunch(hosting, run, round);
  const old = await runtime.plans.get(view.plan);
  if (remarks.length === 0 || tasksOf(old, round).length > 0 || (await wasDropped(runtime.bus, view.run, round)))
    return;
  refuseWhileAmended(view);
  if (view.state !== 'accepted')
    throw new TroupeError(
      'not-accepted',
      `The run ${run} is ${view.state}, and only an accepted run takes feedback. \`troupe status\` says what is missing.`,
    );
  const { head } = await deliverable(hosting, { run });

  const noted = { key: round, remarks: await storeRemarks(runtime.bus, view.run, safe), head };
  const at = new Date(runtime.bus.clock.now()).toISOString();
  await changeRound(runtime.bus, view.run, round, (known) => (known?.state ? undefined : { ...noted, at }));
  const settings = await withAgent(hosting, options.sandbox ? withSandbox(old.settings) : old.settings);
  const from = [...new Set(safe.map((remark) => remark.from))].slice(0, 8).join(', ');
  await amendWith(hosting, view, old, { round }, `Take up the remarks of ${from}.`, async (number) => {
    const tasks = await feedbackTasks(runtime, old, head, { round, number, remarks: safe });
    return {
      ...(await staff(runtime, { ...old.stored.contract, tasks, settings })),
      keepsSandbox: options.sandbox || undefined,
    };
  });
}

/** The replies of the round's tasks that are accepted, so all of them once the run is. */
export async function repliesTo(hosting: Hosting, run: string, round: string): Promise<Reply[]> {
  const { runtime } = hosting;
  const view = await currentView(hosting, run);
  return (await repliesIn(runtime, view, await runtime.plans.get(view.plan))).get(round) ?? [];
}

/** The same for every round, by its name. */
export async function repliesIn(
  runtime: Pick<Runtime, 'session' | 'repository'>,
  view: RunView,
  plan: Plan,
): Promise<Map<string | undefined, Reply[]>> {
  const { bus } = runtime.session;
  const accepted = plan.tasks.filter(
    ({ id, feedback }) => feedback && view.tasks.some((task) => task.id === id && task.state === 'accepted'),
  );
  const byRound = new Map<string | undefined, Reply[]>();
  if (accepted.length === 0 || !view.head) return byRound;
  const [repository, landed] = await Promise.all([runtime.repository(), landings(runtime, plan, view.head)]);
  const ofTask = async (task: Task): Promise<Reply[]> => {
    // Later commits of the task only repair it.
    const commit = landed.find(({ index }) => index === plan.indexOf(task.id))?.commit;
    const changes = commit ? await repository.changes(`${commit}^`, commit) : [];
    const replies = await repliesOf(bus, view.run, task);
    return (await remarksOf(bus, task)).flatMap((remark, place) => {
      const reply = replies.find((each) => each.remark === place + 1);
      const isChanged = ledToChange(remark, reply ?? {}, changes);
      // There is none where a person did the work, or an agent that writes no reports.
      const text =
        reply?.text ||
        (isChanged
          ? 'The code was changed for this.'
          : reply
            ? ''
            : 'Nothing was changed for this, and no reason was given.');
      return { id: remark.id, owner: task.owner, text, ...(isChanged && { commit }) };
    });
  };
  for (const [round, tasks] of groupBy(accepted, ({ feedback }) => feedback?.round))
    byRound.set(round, (await Promise.all(tasks.map(ofTask))).flat());
  return byRound;
}

/** Whether `giveFeedback` failed only because other work reached the run first. */
export function isOvertaken(error: unknown): boolean {
  return codeOf(error) === 'busy' || codeOf(error) === 'not-accepted' || messageOf(error).endsWith(DISPLACED);
}

export async function wasDropped(bus: Bus, run: string, round: string): Promise<boolean> {
  return (await bus.archive.getOrConfirm(droppedKey(run, round), droppedSchema)) !== undefined;
}

/** The round that keeps the run from being accepted. */
export function openRound({ tasks }: Plan, view: RunView): string | undefined {
  const isOpen = (id: string): boolean => view.tasks.some((task) => task.id === id && task.state !== 'accepted');
  return tasks.findLast(({ id, feedback }) => feedback && isOpen(id))?.feedback?.round;
}

/**
 * Lets the run become accepted again without those of a round's tasks that are not accepted. They are stopped, and what
 * they have landed is taken back. Resolves once the run has taken that in.
 */
export async function dropFeedback(hosting: Hosting, run: string, round: string): Promise<void> {
  const { runtime } = hosting;
  const view = await afterLaunch(hosting, run, round);
  const old = await runtime.plans.get(view.plan);
  const from = await droppedFrom(hosting, view.run, round);
  if (view.state === 'accepted' || tasksOf(old, round).length === 0 || (from && from !== view.plan)) return;
  refuseWhileAmended(view);
  await runtime.bus.archive.put(droppedKey(view.run, round), { from: view.plan });
  await amendWith(
    hosting,
    view,
    old,
    { round, drop: true },
    'Go on without the remarks that could not be taken up.',
    async () => ({ tasks: [], settings: old.settings }),
  );
}

/**
 * Has an accepted run work in the sandbox from now on, by an amendment that changes nothing else. Resolves with whether
 * that had to be done, in which case the run is at work again.
 */
export async function confine(hosting: Hosting, view: RunView): Promise<boolean> {
  const old = await hosting.runtime.plans.get(view.plan);
  if (old.settings.sandbox) return false;
  const settings = withSandbox(old.settings);
  await hosting.runtime.sandboxes.require(settings);
  // No round has this name, so none is dropped.
  await amendWith(hosting, view, old, { round: 'sandbox', drop: true }, 'Go on in the sandbox.', async () => ({
    tasks: [],
    settings,
    keepsSandbox: true,
  }));
  return true;
}

/** They come back with no secret in them. */
export async function checkedRemarks(hosting: Hosting, remarks: readonly Remark[]): Promise<Remark[]> {
  parseArgument('giveFeedback', z.array(remarkSchema), remarks);
  if (remarks.length > MOST_REMARKS)
    throw new TroupeError(
      'too-large',
      `There are ${remarks.length} remarks, and a round takes ${MOST_REMARKS}. Give the rest in another round.`,
    );
  const twice = remarks.find(({ id }, place) => remarks.findIndex((other) => other.id === id) < place);
  if (twice) throw new TroupeError('usage', `Two remarks have the id ${twice.id}. Give each its own.`);
  return withoutSecrets(hosting, remarks);
}

async function withoutSecrets(hosting: Hosting, remarks: readonly Remark[]): Promise<Remark[]> {
  const hideKeys = await keyHider(hosting);
  // Colours go first, as one may stand within a secret.
  const hide = (text: string): string => hideSecrets(hideKeys(printable(text))).slice(-LONGEST_LOG);
  return remarks.map(({ id, kind, from, text, path, line, oldLine, head, thread, hunk, earlier }) => ({
    id,
    kind,
    from: printableLine(hide(from)).slice(0, 200),
    text: hide(text),
    path: path || undefined,
    line,
    oldLine,
    head,
    thread,
    hunk: hunk && hide(hunk),
    earlier: earlier?.map((said) => ({ from: hide(said.from), text: hide(said.text) })),
  }));
}

/** A run of commands had no need of an agent, so it takes the one that the project names now. */
async function withAgent({ session }: Hosting, settings: Settings): Promise<Settings> {
  if (settings.defaultAgent) return settings;
  const { defaultAgent, agents } = await readSettings(session.home.root);
  return { ...settings, defaultAgent, agents: { ...agents, ...settings.agents } };
}

/** `added` is given the number of the new plan. */
async function amendWith(
  hosting: Hosting,
  view: RunView,
  old: Plan,
  feedback: { round: string; drop?: boolean },
  text: string,
  added: (number: string) => Promise<{ tasks: Task[]; settings: Settings; keepsSandbox?: boolean }>,
): Promise<void> {
  const { runtime } = hosting;
  const written = withoutOwnTasks(old.stored.contract);
  const goal = await storeAmendment(hosting, old, view, {
    text,
    contract: { ...written, tasks: [] },
    source: old.stored.source,
    feedback,
  });
  const { yields } = goalOf(goal);
  const { tasks, settings, keepsSandbox = old.stored.keepsSandbox } = await added(yields.slice(view.run.length + 1));
  const contract = {
    ...written,
    tasks: [...written.tasks, ...tasks],
    settings: runtime.keys.withhold(view.run, { ...settings, ...(await limitsOf(runtime, old)) }),
  };
  const mail = await startUnasked(hosting, goal, { ...old.stored, contract, keepsSandbox, unapproved: undefined });
  await tellGoal(hosting, { plan: goal.id, yields }, mail);
  const after = await afterLaunch(hosting, view.run, feedback.round);
  if (
    after.plan === view.plan ||
    (!feedback.drop && tasksOf(await runtime.plans.get(after.plan), feedback.round).length === 0)
  )
    throw new TroupeError('amend-failed', `The run ${view.run} was not amended. ${after.goal?.reason ?? DISPLACED}`);
}

/** The run's view, once an amendment of this round that is being started has been. This host then takes the run's work. */
async function afterLaunch(hosting: Hosting, run: string, round: string): Promise<RunView> {
  const view = await currentView(hosting, run);
  const { goal } = view;
  if (!goal || goalOf(await hosting.runtime.plans.get(goal.plan)).feedback?.round !== round) return view;
  if (goal.state !== 'launching' && view.state !== 'running') return view;
  await drive(hosting, view.run, { wait: false });
  const hasBegun = (now: RunView): boolean =>
    now.goal?.plan !== goal.plan || (now.goal.state !== 'launching' && now.tasks.length > 0);
  return viewAfter(hosting, view.run, hasBegun);
}

function tasksOf({ tasks }: Plan, round: string): Task[] {
  return tasks.filter(({ feedback }) => feedback?.round === round);
}

async function droppedFrom({ runtime }: Hosting, run: string, round: string): Promise<string | undefined> {
  return (await runtime.bus.archive.confirm(droppedKey(run, round), droppedSchema)).value?.from;
}

function droppedKey(run: string, round: string): string {
  return `dropped.${run}.${digest(round)}`;
}
