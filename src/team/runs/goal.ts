// Hands a goal, or a change to one, to the leader.
import { basename, resolve } from 'node:path';
import { z } from 'zod';
import { codeOf, TroupeError } from '../../common/errors.js';
import { addUsage, noUsage } from '../../common/usage.js';
import type { Contract, Settings } from '../../contract/model.js';
import { readSettings } from '../../contract/settings.js';
import { abandon } from '../../jobs/planning/abandon.js';
import { amendmentOf, limitsOf } from '../../jobs/planning/amendment.js';
import { propose } from '../../jobs/planning/proposal.js';
import { defaultAgent, requireReady, staff } from '../../jobs/planning/staff.js';
import { withoutOwnTasks } from '../../jobs/planning/undo.js';
import { lookAtCheckout, withLimits } from '../../jobs/shared/start-plan.js';
import type { TaskFunction } from '../../jobs/shared/task-function.js';
import { NO_AIM, withAttachments } from '../../machines/goal/context.js';
import type { GoalMail, Proposal } from '../../machines/goal/protocol.js';
import { checkedWords, LONGEST_GOAL, startOfGoal } from '../../machines/goal/words.js';
import type { Aim, Plan, StoredPlan } from '../../machines/plan.js';
import { needsWorktree } from '../../machines/staffing.js';
import { isOpen } from '../../machines/steering/standing.js';
import { latestPlan } from '../../views/inbox.js';
import type { RunReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { storeAttachments, type Upload, uncommittedIn, withoutKnownKeys } from './attach.js';
import { currentView, type WaitOptions } from './drive.js';
import { driveGoal, tellGoal } from './drive-goal.js';
import type { Mend } from './mend.js';
import { namesFile } from './names-file.js';
import { gitOf, newRunId, readContract, type StartOptions } from './start.js';

export interface GoalOptions extends Omit<StartOptions, 'solo'>, WaitOptions {
  /** Approves the plan unseen. */
  yes?: boolean;
  /** Text files and images for the agents to read, which need not be committed. */
  attach?: readonly string[];
  /** @internal The file that the goal was read from. */
  goalFile?: string;
  /** @internal As `attach`. */
  uploads?: readonly Upload[];
}

export interface AmendOptions extends Omit<GoalOptions, 'base' | 'goalFile' | 'uploads'> {
  /** The default is the latest run. */
  run?: string;
  /** @internal The change is words, though it may look like a path. */
  text?: boolean;
  /** @internal As a person saw it. If the run has another by now, this throws. */
  latestPlan?: string;
}

/** A run whose id is claimed already. With `sandbox`, it works in the sandbox whatever its settings or amendments say. */
interface Given {
  run: string;
  sandbox: boolean;
}

/** With `given` it is safe to repeat: the goal that was stored first stands. */
export async function pursueGoal(
  hosting: Hosting,
  words: string,
  options: GoalOptions,
  given?: Given,
): Promise<RunReport> {
  const stored = given && (await hosting.runtime.plans.get(`${given.run}-goal`).catch(unlessMissing));
  const { id: plan, run } = stored ?? (await beginGoal(hosting, words, options, given));
  return driveGoal(hosting, { run, plan, yields: run }, options, { type: 'goal.start', yes: options.yes });
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== 'missing-record') throw error;
}

async function beginGoal(hosting: Hosting, words: string, options: GoalOptions, given?: Given): Promise<Plan> {
  const { root } = hosting.session.home;
  const text = await withoutKnownKeys(hosting, checkedWords('goal', words, LONGEST_GOAL));
  const attachments = await storeAttachments(hosting, [...(options.attach ?? []), ...(options.uploads ?? [])]);
  const run = given?.run ?? (await newRunId(hosting));
  const git = await gitOf(hosting, run, options.base, [options.goalFile, ...(options.attach ?? [])]);
  const written = await readSettings(root);
  const settings = { ...written, startEarly: written.startEarly ?? true };
  const keepsSandbox = given?.sandbox || undefined;
  const empty = { project: basename(root), tasks: [], settings: keepsSandbox ? withSandbox(settings) : settings };
  const contract = await withPlanner(hosting, withLimits(empty, options), options.agent);
  await hosting.session.sharedFiles?.adopt(run);
  const found = await lookAtCheckout(hosting.runtime, { git, contract });
  const aim = withAttachments({ ...NO_AIM, goal: text }, attachments);
  const goal = { text: startOfGoal(text), yields: run, uncommitted: await uncommittedIn(hosting, text, aim) };
  return storeGoal(hosting, { run, contract, git, found, aim, keepsSandbox, spent: noUsage }, goal);
}

export function withSandbox(settings: Settings): Settings {
  return { ...settings, sandbox: settings.sandbox ?? {} };
}

/** `change` is a sentence, the path of a contract, or a contract. What comes `fromForge` is never a path. */
export async function amend(
  hosting: Hosting,
  change: string | object,
  options: AmendOptions,
  fromForge?: Pick<Given, 'sandbox'>,
): Promise<RunReport> {
  const view = await currentView(hosting, options.run);
  if (options.latestPlan !== undefined && options.latestPlan !== latestPlan(view))
    throw new TroupeError('outdated', "The run's plan has changed since you looked, so nothing was done. Look again.");
  const words =
    typeof change === 'string' && (fromForge || options.text || !namesFile(change))
      ? await withoutKnownKeys(hosting, checkedWords('change', change))
      : undefined;
  const { run, goal, mode } = view;
  if (mode)
    throw new TroupeError(
      'cannot-amend',
      `The run ${run} has no contract to amend. Run \`troupe ${mode.name}\` again.`,
    );
  if (goal && !goal.amends && goal.state !== 'approved') {
    if (words && goal.state === 'waiting' && goal.waitsFor === 'approval')
      return driveGoal(hosting, { ...goal, run }, options, {
        type: 'goal.answer',
        text: words,
        yes: options.yes,
        waitId: goal.waitId,
        attachments: await storeAttachments(hosting, options.attach),
      });
    const advice = 'To run a contract of your own instead, use `troupe run FILE`.';
    throw new TroupeError('not-started', `The run ${run} has no approved plan to amend. ${advice}`);
  }
  if (goal?.state === 'launching')
    throw new TroupeError('busy', `Another amendment of ${run} is being started. Let it, with \`troupe resume\`.`);

  const old = await hosting.runtime.plans.get(view.plan);
  const { plan, proposal } = await (words
    ? fromWords(hosting, old, view, words, options, fromForge?.sandbox)
    : fromContract(hosting, old, view, change, options));
  if (goal && isOpen(goal))
    await tellGoal(hosting, goal, { type: 'goal.cancel', reason: 'A later amendment took its place.' });
  const target = { run, plan: plan.id, yields: plan.stored.goal?.yields ?? '' };
  return driveGoal(hosting, target, options, { type: 'goal.start', yes: options.yes, proposal });
}

/** Gives a run new machines: it is amended with the very contract that it has, but for what a person has mended. */
export async function restart(hosting: Hosting, view: RunView, options: AmendOptions, mend?: Mend): Promise<RunReport> {
  const { runtime } = hosting;
  const { run } = view;
  const old = await runtime.plans.get(view.plan);
  const { goal, source } = old.stored;
  if (goal) {
    await hosting.host.jobs.drive(run);
    await abandon(runtime, run, 'The run was started afresh.');
    const { id } = await runtime.plans.put({ ...old.stored, id: `${await nextPlanId(hosting, run)}-goal` });
    return driveGoal(hosting, { run, plan: id, yields: goal.yields }, options, {
      type: 'goal.start',
      yes: options.yes,
    });
  }
  const { git, ...project } = mend ?? { git: old.stored.git };
  const settings = { ...old.settings, ...project, ...(await limitsOf(runtime, old)) };
  const contract = withLimits({ ...withoutOwnTasks(old.stored.contract), settings }, options);
  const text = mend ? 'The project was mended.' : 'The run was started afresh, with the same contract.';
  const plan = await storeAmendment(hosting, old, view, { text, contract: { ...contract, tasks: [] }, source });
  const unapproved = !mend && old.stored.unapproved && view.tasks.every(({ attempts }) => attempts === 0);
  const target = { run, plan: plan.id, yields: plan.stored.goal?.yields ?? '' };
  return driveGoal(
    hosting,
    target,
    options,
    await startUnasked(hosting, plan, { ...old.stored, contract, git, unapproved }),
  );
}

/** The mail that starts the amendment `goal` with this plan, and needs neither a planner nor an approval. */
export async function startUnasked({ runtime }: Hosting, goal: Plan, plan: StoredPlan): Promise<GoalMail> {
  const { id: draft } = await runtime.plans.put({
    ...plan,
    id: `${goal.id}-draft0`,
    found: undefined,
    held: undefined,
  });
  const nothingNew = { tasks: [], batches: [], criticalPath: [], conflicts: [], risks: [], commands: [], warnings: [] };
  return { type: 'goal.start', yes: true, proposal: { draft, byPerson: true, ...nothingNew } };
}

export function refuseWhileAmended({ run, goal }: RunView): void {
  if (goal && isOpen(goal))
    throw new TroupeError('busy', `An amendment of ${run} is under way. Approve or reject it, and try again.`);
}

type Begun = { plan: Plan; proposal?: Proposal };

async function fromWords(
  hosting: Hosting,
  old: Plan,
  view: RunView,
  text: string,
  options: AmendOptions,
  sandbox = false,
): Promise<Begun> {
  if (!old.stored.git || old.tasks.some(({ worker }) => worker.type === 'function'))
    throw new TroupeError('no-planner', `The run ${view.run} has functions as tasks. Amend it with a contract object.`);
  const settings = {
    ...(sandbox ? withSandbox(old.settings) : old.settings),
    ...(await limitsOf(hosting.runtime, old)),
  };
  const limited = withLimits({ ...old.stored.contract, tasks: [], settings }, options);
  const contract = await withPlanner(hosting, limited, options.agent);
  const { source, aim: before = NO_AIM } = old.stored;
  const attachments = await storeAttachments(hosting, options.attach);
  const aim = withAttachments({ ...before, changes: [...before.changes, text] }, attachments);
  const uncommitted = await uncommittedIn(hosting, text, aim);
  return { plan: await storeAmendment(hosting, old, view, { text, contract, source, aim, uncommitted }) };
}

async function fromContract(
  hosting: Hosting,
  old: Plan,
  view: RunView,
  given: string | object,
  options: AmendOptions,
): Promise<Begun> {
  const { runtime } = hosting;
  const reading = await readContract(hosting, given, true);
  const contract = await staff(
    runtime,
    withLimits(await withChoices(hosting, reading.contract, old), options),
    options.agent,
  );
  if (!old.stored.git && contract.tasks.some(needsWorktree))
    throw new TroupeError(
      'no-branch',
      `The run ${view.run} has no branch, so it cannot take work on files. Start a new run.`,
    );
  if (reading.functions.size > 0) runtime.functions.set(view.run, reading.functions as Map<string, TaskFunction>);
  const stored = { ...contract, settings: runtime.keys.withhold(view.run, contract.settings) };
  const amendment = await amendmentOf(runtime, old, view, stored);
  if (!amendment.differs)
    throw new TroupeError(
      'nothing-to-amend',
      `The run ${view.run} has this very contract. To try a task again, use \`troupe retry\`.`,
    );
  const source = typeof given === 'string' ? resolve(given) : undefined;
  const text = `The contract was edited${typeof given === 'string' ? ` in ${given}` : ''}.`;
  const attachments = await storeAttachments(hosting, options.attach);
  const aim = attachments.length > 0 ? withAttachments(old.stored.aim ?? NO_AIM, attachments) : undefined;
  const plan = await storeAmendment(hosting, old, view, { text, contract: { ...stored, tasks: [] }, source, aim });
  return {
    plan,
    proposal: await propose(runtime, plan, 0, { contract: stored, amendment, byPerson: true, warnings: [] }),
  };
}

/** What a person chose for the run with flags holds on, where the edited contract is silent. */
async function withChoices({ runtime }: Hosting, contract: Contract, old: Plan): Promise<Contract> {
  const { budget, defaultAgent = old.settings.defaultAgent } = contract.settings;
  const kept = (await limitsOf(runtime, old)).budget;
  const { startEarly = old.stored.aim?.goal ? old.settings.startEarly : undefined } = contract.settings;
  const settings = { ...contract.settings, defaultAgent, startEarly, budget: { ...kept, ...budget } };
  return { ...contract, settings: old.stored.keepsSandbox ? withSandbox(settings) : settings };
}

/** The default agent plans. */
async function withPlanner({ runtime }: Hosting, contract: Contract, chosen: string | undefined): Promise<Contract> {
  const agent = chosen ?? (await defaultAgent(runtime, contract.settings));
  await requireReady(runtime, agent, contract.settings);
  return staff(runtime, contract, agent);
}

interface Change {
  text: string;
  contract: Contract;
  source?: string;
  aim?: Aim;
  uncommitted?: string[];
  feedback?: NonNullable<StoredPlan['goal']>['feedback'];
}

export async function storeAmendment(
  hosting: Hosting,
  { id: amends, stored: { git, aim: before } }: Plan,
  { run, head, spending }: RunView,
  { text, contract, source, aim = before, uncommitted, feedback }: Change,
): Promise<Plan> {
  const spent = spending.map(({ usage }) => usage).reduce(addUsage, noUsage);
  const plan = { run, contract, source, aim, spent, git: git && { ...git, start: head ?? git.start } };
  return storeGoal(hosting, plan, { text, yields: await nextPlanId(hosting, run), amends, uncommitted, feedback });
}

export function storeGoal(
  { runtime }: Hosting,
  plan: Omit<StoredPlan, 'id' | 'carried'>,
  goal: NonNullable<StoredPlan['goal']>,
): Promise<Plan> {
  const contract = { ...plan.contract, settings: runtime.keys.withhold(plan.run, plan.contract.settings) };
  return runtime.plans.put({ ...plan, id: `${goal.yields}-goal`, contract, carried: [], goal });
}

/** Two amendments at the same moment get different numbers. */
async function nextPlanId({ session }: Hosting, run: string): Promise<string> {
  const counted = await session.bus.archive.update(`plans.${run}`, z.object({ count: z.number() }), (old) => ({
    count: (old?.count ?? 1) + 1,
  }));
  return `${run}-${counted?.count}`;
}
