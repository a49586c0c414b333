import type { AnyEventObject } from 'xstate';
import type { Envelope } from '../bus/envelope.js';
import { lazily } from '../common/recent.js';
import type { Budget } from '../contract/model.js';
import { refuseWorkers } from '../jobs/shared/task-function.js';
import type { OpenQuestion } from '../machines/talk/questions.js';
import { listRuns } from '../store/journal.js';
import type { NoteReport } from '../store/memory/marks.js';
import { openQuestions } from '../store/questions.js';
import { readReview } from '../store/review.js';
import { isDriven } from '../store/runs.js';
import { listSetAside } from '../store/set-aside.js';
import type { Steered } from '../store/steer.js';
import type { MapReport, RunReport } from '../views/run-report.js';
import type { RunView } from '../views/run-view.js';
import type { SetAside } from '../views/set-aside.js';
import type { TeamStore } from '../views/team-store.js';
import type { Cleaned } from './clean.js';
import type { IssueOptions, PullRequestOptions } from './forge/calls.js';
import { forgeHandlers } from './forge/jobs.js';
import { type Hosting, hostTeam, type TeamOptions } from './hosting.js';
import { readLimits, type TeamLimits } from './limits.js';
import { type MemberOptions, type MemberSnapshot, Members } from './members.js';
import { offerDashboard } from './notices/dashboard-link.js';
import { checkOptions } from './options.js';
import { listMembers, liveEvents, type MemberReport, runStatus } from './reading.js';
import type { Review } from './review/review.js';
import type { DelegateOptions } from './runs/delegate.js';
import { type Applied, apply, type DeliverOptions, update } from './runs/deliver.js';
import { drive, type WaitOptions } from './runs/drive.js';
import type { AmendOptions, GoalOptions } from './runs/goal.js';
import type { LeafOptions, LeafResult } from './runs/leaf.js';
import type { MapOptions, MapPlan, ToRun } from './runs/map.js';
import type { StartOptions } from './runs/start.js';
import { type ApproveOptions, type SteerOptions, steer } from './runs/steer.js';
import type { SteerTaskOptions } from './runs/steer-task.js';
import type { HandbackOptions, TakenOver } from './runs/takeover.js';
import type { Verification } from './runs/verify.js';
import { type Answer, type AskOptions, ask, repliesOn } from './talk/ask.js';
import { forget, remember } from './talk/notes.js';
import { type Sent, sendAndWait } from './talk/send.js';
import { type Ruling, type Settlement, type SettleOptions, settle } from './talk/settle.js';
import { readDiff, type TaskLog, type TaskOptions, taskOutput } from './watching/task-work.js';

/** Opens the team of a folder, and hosts it in this process until `close`. It starts what it needs. */
export async function createTeam(options: TeamOptions = {}): Promise<Team> {
  return new Team(
    await hostTeam(
      options,
      async (hosting, pack) => (await import('./runs/leaf.js')).dispatch(hosting, pack),
      forgeHandlers,
    ),
  );
}

/** A call that goes on with a run resolves with its report once it has ended or waits for a person. */
export class Team {
  /** @internal For the dashboard, which calls what the library does not offer. */
  readonly hosting: Hosting;
  /** @internal Comments on a run's change. */
  readonly review: () => Promise<Review>;
  private readonly directory: Members;

  /** @internal */
  constructor(hosting: Hosting) {
    this.hosting = hosting;
    this.directory = new Members(hosting);
    this.review = lazily(async () => new (await import('./review/review.js')).Review(hosting));
    hosting.takeUpComments = async (run): Promise<void> => {
      const { rounds } = await readReview(hosting.session.bus, run);
      if (rounds.some(({ state }) => state === 'kept')) await (await this.review()).takeUp(run);
    };
  }

  get name(): string {
    return this.hosting.session.name;
  }

  /** Aborts when the team is closed, or has lost its server or its disk for good. */
  get signal(): AbortSignal {
    return this.hosting.session.bus.signal;
  }

  /** The team as an `@xstate/store`. It holds the runs driven here at once, and the rest shortly after its first use. */
  get store(): TeamStore {
    this.watch().catch(() => {});
    return this.hosting.watcher.store;
  }

  /** Resolves with `store` once that is filled. With a run, the store holds that one too. */
  async watch(run?: string): Promise<TeamStore> {
    const { watcher } = this.hosting;
    await Promise.all([watcher.watchAll(), run && watcher.follow(run).current()]);
    return watcher.store;
  }

  /** @internal Resolves once `store` holds a run's sleep, leaves and mail, under `history`. */
  watchHistory(run: string): Promise<void> {
    return this.hosting.watcher.watchHistory(run);
  }

  /** @internal Gives notices this link, until what it returns is called. */
  offerDashboard(url: string): () => void {
    return offerDashboard(this.hosting.session, url);
  }

  /** What happens from now on. */
  events(): AsyncIterableIterator<Envelope> {
    return liveEvents(this.hosting.session);
  }

  /** If a member of that name exists, it is that member. */
  async spawnMember(options: MemberOptions): Promise<void> {
    refuseWorkers();
    await this.directory.spawn(options);
  }

  /** Resolves once the mail is stored. Text is sent as a person's message. */
  async send(
    name: string,
    event: AnyEventObject | string,
    options: { id?: string; thread?: string } = {},
  ): Promise<void> {
    checkStart(options);
    await this.directory.send(name, event, options, false);
  }

  /** @internal As `send`, for a person's words. Resolves with what came of them. */
  async sendAndWait(name: string, text: string, budget?: Budget): Promise<Sent> {
    refuseWorkers();
    return sendAndWait(this.hosting.session, this.directory, { member: name, text, budget });
  }

  /** Resolves with the member's reply, or with its own question to a person. Throws if it has no agent. */
  async ask(name: string, text: string, options: AskOptions = {}): Promise<Answer> {
    checkStart(options);
    return ask(this.hosting.session, this.directory, name, text, options);
  }

  /** What members have replied to a person on a thread. */
  replies(thread: string): Promise<Answer[]> {
    return repliesOn(this.hosting.session, thread);
  }

  /** What members and the leader have asked a person outside any task. */
  questions(): Promise<OpenQuestion[]> {
    return openQuestions(this.hosting.session.bus);
  }

  async settle(question: string, ruling: Ruling, options: SettleOptions = {}): Promise<Settlement> {
    checkStart(options);
    return settle(this.hosting, question, ruling, options);
  }

  remember(name: string, text: string): Promise<NoteReport> {
    return remember(this.hosting.session, name, text, this.hosting.runtime.memory);
  }

  /** `note` is its id or its text. */
  forget(name: string, note: string): Promise<NoteReport> {
    return forget(this.hosting.session, name, note);
  }

  /** Resolves when all mail is handled, and those with nothing left to do are asleep. */
  idle(): Promise<void> {
    return this.directory.idle();
  }

  /** As `idle`, but also waits for the work that members began on this host. */
  drained(): Promise<void> {
    return this.directory.drained();
  }

  async snapshot<Context = Record<string, unknown>>(name: string): Promise<MemberSnapshot<Context>> {
    return (await this.directory.snapshot(name)) as MemberSnapshot<Context>;
  }

  /** Stops a member, or `leader`, from taking mail. Its mail waits, across restarts too, until `unpause`. */
  pause(name: string): Promise<void> {
    return this.directory.setStopped(name, true);
  }

  unpause(name: string): Promise<void> {
    return this.directory.setStopped(name, false);
  }

  members(name?: string): Promise<MemberReport[]> {
    return listMembers(this.hosting.session, name);
  }

  setAside(): Promise<SetAside[]> {
    return listSetAside(this.hosting.session);
  }

  /** Plans a goal. Without `yes` the run then waits, for `approve`, `answer` or `reject`. */
  async goal(text: string, options: GoalOptions = {}): Promise<RunReport> {
    checkStart(options);
    return (await import('./runs/goal.js')).pursueGoal(this.hosting, text, options);
  }

  /** Changes a run by a sentence, or by a contract's file or object. It is approved as a goal's plan is. */
  async amend(change: string | object, options: AmendOptions = {}): Promise<RunReport> {
    checkStart(options);
    return (await import('./runs/goal.js')).amend(this.hosting, change, options);
  }

  /** Runs a contract, from a file or an object. Throws a ContractError, with nothing started, if it has faults. */
  async run(contract: string | object, options: StartOptions & WaitOptions = {}): Promise<RunReport> {
    return drive(this.hosting, await this.submit(contract, options), options);
  }

  /** Hands a contract to the leader and resolves with the run's id, leaving its work to a serving host or to `resume`. */
  async submit(contract: string | object, options: StartOptions = {}): Promise<string> {
    checkStart(options);
    const { readContract, startRun } = await import('./runs/start.js');
    const source = typeof contract === 'string' ? contract : undefined;
    return (
      await startRun(this.hosting, await readContract(this.hosting, contract, options.solo), { ...options, source })
    ).run;
  }

  /** Has one owner coordinate one deliverable, in rounds of leaves. */
  async delegate(request: string, options: DelegateOptions & WaitOptions = {}): Promise<RunReport> {
    return drive(this.hosting, await this.submitDelegation(request, options), options);
  }

  /** @internal As `submit`, for a request. */
  async submitDelegation(request: string, options: DelegateOptions = {}): Promise<string> {
    checkStart(options);
    return (await import('./runs/delegate.js')).startDelegation(this.hosting, request, options);
  }

  /** Asks one question of each item; with no items, the planner cuts it. Without `yes`, a large map waits for `approve`. */
  async map(
    instruction: string,
    items: readonly string[] = [],
    options: MapOptions & WaitOptions & { yes?: boolean } = {},
  ): Promise<MapReport> {
    const { submit } = await this.prepareMap(instruction, items, options);
    return (await drive(this.hosting, await submit(options.yes === true), options)) as MapReport;
  }

  async planMap(instruction: string, items: readonly string[] = [], options: MapOptions = {}): Promise<MapPlan> {
    checkStart(options);
    return (await import('./runs/map.js')).planMap(this.hosting, instruction, items, options);
  }

  /** @internal As `planMap`, for a map that will be submitted. If the planner must cut it, its run begins at once. */
  async prepareMap(instruction: string, items: readonly string[], options: MapOptions & ToRun): Promise<MapPlan> {
    checkStart(options);
    return (await import('./runs/map.js')).planMap(this.hosting, instruction, items, options, options);
  }

  async spawnLeaf(options: LeafOptions): Promise<LeafResult> {
    refuseWorkers();
    return (await import('./runs/leaf.js')).spawnLeaf(this.hosting, options);
  }

  /** The ids of the team's runs, oldest first. */
  runs(): Promise<string[]> {
    return listRuns(this.hosting.session.bus);
  }

  status(run?: string): Promise<RunReport> {
    return runStatus(this.hosting.session, run);
  }

  /** @internal A run in the form that `store` has. */
  view(run?: string): Promise<RunView> {
    return this.hosting.watcher.view(run);
  }

  /** @internal Whether a live host takes a run's work. An unfinished run with none is interrupted. */
  isDriven(view: RunView): Promise<boolean> {
    return isDriven(this.hosting.session, view);
  }

  /** A task's whole change, or that of a failed attempt, as a unified diff. With no task, all that the run has landed. */
  async diff(task?: string, options: TaskOptions & { attempt?: number } = {}): Promise<string> {
    return (await readDiff(this.hosting.session, task, options)).diff;
  }

  /** What a task's workers and checks printed. */
  output(task: string, options: TaskOptions = {}): Promise<TaskLog[]> {
    return taskOutput(this.hosting, task, options);
  }

  /** What the team has spent today, how many work, and which providers are paused. */
  limits(): Promise<TeamLimits> {
    return readLimits(this.hosting.session);
  }

  /** Also lifts every provider's pause, and takes the team's limits from troupe.yaml anew. */
  resume(options: SteerOptions = {}): Promise<RunReport> {
    return steer(this.hosting, { verb: 'resume', task: undefined }, options);
  }

  approve(task?: string, options: ApproveOptions = {}): Promise<RunReport> {
    return steer(this.hosting, { verb: 'approve', task }, options);
  }

  /** With a reason the task goes back to its owner. Without one it fails. */
  reject(task?: string, options: SteerOptions & { reason?: string } = {}): Promise<RunReport> {
    return steer(this.hosting, { verb: 'reject', task }, options);
  }

  answer(text: string, options: SteerOptions & { task?: string } = {}): Promise<RunReport> {
    return steer(this.hosting, { verb: 'answer', text }, options);
  }

  retry(task?: string, options: SteerOptions & { from?: string } = {}): Promise<RunReport> {
    return steer(this.hosting, { verb: 'retry', task }, options);
  }

  cancel(task?: string, options: SteerOptions = {}): Promise<RunReport> {
    return steer(this.hosting, { verb: 'cancel', task }, options);
  }

  /** Tells a task's worker something, at no attempt. Unless another host has the run, it then goes on with that. */
  async steer(task: string, text: string, options: SteerTaskOptions = {}): Promise<RunReport & { steered: Steered }> {
    checkStart(options);
    return (await import('./runs/steer-task.js')).steerAsPerson(this.hosting, task, text, options);
  }

  /** Stops a task's worker, and resolves with a folder that has its files. Asked again, it gives the same folder. */
  async takeover(task: string, options: { run?: string } = {}): Promise<TakenOver> {
    checkStart(options);
    return (await import('./runs/takeover.js')).takeover(this.hosting, task, options);
  }

  /** Gives the task the files of that folder, and goes on with the run. */
  async handback(task: string, options: HandbackOptions = {}): Promise<RunReport> {
    checkOptions(options);
    return this.handbackAndLeave(task, { ...options, wait: options.wait ?? true });
  }

  /** @internal As `handback`, but by default it does not wait for a run that another host has. */
  async handbackAndLeave(
    task: string,
    options: HandbackOptions,
    onTaken?: (message: string) => void,
  ): Promise<RunReport> {
    checkStart(options);
    return (await import('./runs/takeover.js')).handback(this.hosting, task, options, onTaken);
  }

  update(options: DeliverOptions = {}): Promise<RunReport> {
    return update(this.hosting, options);
  }

  apply(options: DeliverOptions = {}): Promise<Applied> {
    return apply(this.hosting, options);
  }

  /** Pushes an accepted run's branch, and opens or updates its pull request. A serving host then looks after that. */
  async pullRequest(options: PullRequestOptions = {}): Promise<RunReport> {
    checkStart(options);
    return (await import('./forge/calls.js')).pullRequest(this.hosting, options);
  }

  /** As `goal`, for an issue on the forge, by its number or address. The accepted run gets a pull request that closes it. */
  async issue(number: number | string, options: IssueOptions = {}): Promise<RunReport> {
    checkStart(options);
    return (await import('./forge/calls.js')).pursueIssue(this.hosting, number, options);
  }

  async verify(run?: string): Promise<Verification> {
    return (await import('./runs/verify.js')).verify(this.hosting.runtime, run);
  }

  /** Frees disk space, and loses no work. */
  async clean(): Promise<Cleaned> {
    return (await import('./clean.js')).clean(this.hosting.runtime);
  }

  /** Stops this host. Work under way is saved, and goes on when its run is resumed. */
  close(): Promise<void> {
    return this.hosting.close();
  }
}

/** What is asked of every call that may start workers. */
function checkStart(options: object): void {
  refuseWorkers();
  checkOptions(options);
}
