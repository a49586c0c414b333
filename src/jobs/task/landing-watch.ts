import type { Tail } from '../../bus/tail.js';
import { clip, LONGEST, nameSome, shortHash } from '../../common/caps.js';
import { bullets, code } from '../../contract/manifest/markup.js';
import { runEventSchema, runJournal } from '../../machines/events.js';
import type { Plan } from '../../machines/plan.js';
import { concerns, outdates } from '../../machines/steering/landed.js';
import { followLog } from '../../store/listen.js';
import { queueState } from '../../store/machine-state.js';
import { isLockfile } from '../../workspace/lockfiles.js';
import { peek } from '../../workspace/peek.js';
import type { Call } from '../shared/agent-call.js';
import { landings } from '../shared/landings.js';
import { prompt } from '../shared/prompts.js';
import type { Line } from './steered-call.js';
import type { TaskStep } from './task-step.js';

interface Landed {
  task: string;
  commit: string;
  paths: string[];
  /** A mission's leaf starts from its mission's head, so what lands on the run's never reaches its folder. */
  isOnHead: boolean;
}

/** Tells a worker of what lands after `base`, the commit that its folder was made from. */
export class LandingWatch {
  /** Set once its agent was stopped for a landing: what the next one is told. */
  overtaken: string | undefined;
  private readonly commits = new Set<string>();
  /** With the paths of which it has not been told. */
  private readonly untold: Landed[] = [];
  private readonly seen = new Set<string>();
  private line: Line | undefined;
  private takesInput = false;
  private tail: Tail | undefined;
  private turn = Promise.resolve();

  constructor(
    private readonly step: TaskStep,
    private readonly base: string,
  ) {}

  /** Watches for as long as `work` takes. That is not begun if the folder was outdated while it was being made. */
  async during<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      await this.start();
      return this.overtaken ? undefined : await work();
    } finally {
      this.tail?.stop();
      this.tail = undefined;
    }
  }

  private async start(): Promise<void> {
    const { runtime, plan } = this.step;
    const { bus } = runtime;
    const { mission, git } = plan.stored;
    const bases = new Map<Plan, string>([[plan, this.base]]);
    if (mission && git) bases.set(await runtime.plans.get(mission.plan), git.base);
    const range = { filter: bus.subjects.journal(runJournal(plan.run)), from: (await bus.end('journal')) + 1 };
    this.tail = followLog(bus, 'journal', range, ({ type, body }) => {
      const event = type === 'task.accepted' ? runEventSchema.safeParse({ ...body, type }).data : undefined;
      if (event?.type !== 'task.accepted' || !event.commit) return;
      const { task, commit } = event;
      for (const [where, base] of bases)
        if (where.id === event.plan) this.inTurn(() => this.note(where, base, task, commit).then(() => this.act(true)));
    });
    this.inTurn(async () => {
      for (const [where, base] of bases) await this.catchUp(where, base);
      await this.act(true);
    });
    await this.turn;
  }

  /** The same call, within reach of the line and watched for the files that it uses. */
  attach(line: Line, call: Call): Call {
    const attached = line.attach(call);
    this.line = line;
    if (this.overtaken) line.stopAgent();
    return {
      ...attached,
      onListening: (tell) => {
        attached.onListening?.(tell);
        this.takesInput = true;
        this.inTurn(() => this.act(false));
      },
      onActivity: (activity) => {
        attached.onActivity?.(activity);
        if (!('path' in activity) || this.seen.has(activity.path)) return;
        this.seen.add(activity.path);
        this.inTurn(() => this.act(false));
      },
    };
  }

  /** A notice that fails loses nothing: the merge and its checks still find any harm. */
  private inTurn(act: () => Promise<void>): void {
    this.turn = this.turn.then(() => (this.tail ? act() : undefined)).catch(() => {});
  }

  private async catchUp(plan: Plan, base: string): Promise<void> {
    const { runtime } = this.step;
    const { head } = await queueState(runtime, plan);
    if (head === base) return;
    const since = new Set(await (await runtime.repository()).history(base, head));
    for (const { commit, index } of await landings(runtime, plan, head))
      if (since.has(commit) && index !== undefined) await this.note(plan, base, plan.task(index).id, commit);
  }

  private async note(plan: Plan, base: string, task: string, commit: string): Promise<void> {
    const { runtime, order } = this.step;
    // Its folder has had that change from the start.
    if (plan === this.step.plan && order.footing?.some(({ index }) => plan.task(index).id === task)) return;
    const repository = await runtime.repository();
    if (this.commits.has(commit) || (await repository.isAncestor(commit, base))) return;
    this.commits.add(commit);
    const paths = (await repository.changes(`${commit}^`, commit)).map(({ path }) => path);
    this.untold.push({ task, commit, paths, isOnHead: plan === this.step.plan });
  }

  private async act(isNews: boolean): Promise<void> {
    const { line, step, seen } = this;
    if (this.overtaken || this.untold.length === 0) return;
    if (line && this.takesInput) {
      const { task, boundary } = step;
      const news = this.among((path) => concerns(task, boundary, seen, path));
      if (news.length === 0 || !(await line.tell(describe('landed', news)))) return;
      const told = new Set(news.flatMap(({ paths }) => paths));
      for (const landed of this.untold) landed.paths = landed.paths.filter((path) => !told.has(path));
    } else if (isNews) {
      const changed = line ? await this.changedFiles() : new Set<string>();
      const news = this.among(
        (path, { isOnHead }) => isOnHead && !isLockfile(path) && outdates(step.task, changed, path),
      );
      if (news.length === 0 || !this.tail) return;
      this.overtaken = describe('overtaken', news);
      this.line?.stopAgent();
    }
  }

  private among(test: (path: string, landed: Landed) => boolean): Landed[] {
    return this.untold
      .map((landed) => ({ ...landed, paths: landed.paths.filter((path) => test(path, landed)) }))
      .filter(({ paths }) => paths.length > 0);
  }

  private async changedFiles(): Promise<Set<string>> {
    const { runtime, savedRef } = this.step;
    const repository = await runtime.repository();
    const files = await peek(repository, runtime.session.home.stateDir, savedRef).catch(() => undefined);
    return new Set(files ? (await repository.changes(files.base, files.tree)).map(({ path }) => path) : []);
  }
}

function describe(name: 'landed' | 'overtaken', news: readonly Landed[]): string {
  const lines = news.map(
    ({ task, commit, paths }) =>
      `The task ${code(task)} changed ${nameSome(paths.map(code))}. See ${code(`git show ${shortHash(commit)}`)}.`,
  );
  return prompt(name, { changes: clip(bullets(lines), LONGEST.reason) });
}
