// Work that no host has taken, and why.
import { z } from 'zod';
import type { JobRecord } from '../actors/job.js';
import { JobBoard } from '../actors/jobs/job-board.js';
import type { Demand } from '../actors/jobs/jobs.js';
import { liveHosts, type Presence } from '../actors/peers.js';
import { readTable } from '../actors/stored/commit.js';
import type { Bus } from '../bus/bus.js';
import type { Tail } from '../bus/tail.js';
import { parsePart } from '../machines/plan.js';
import type { RunView, TaskView } from '../views/run-view.js';

export const demandSchema = z.object({ scope: z.string(), needs: z.string().optional() });
const answerSchema = z.object({ lack: z.string().optional() });
const ANSWER_TIMEOUT_MS = 3000;
const NO_SLOT = 'It waits for a free slot on a host that can take it.';

interface Wait {
  run: string;
  /** Its plan and its index. */
  task: string;
  reason: string;
}

/** Undefined unless every host that takes the run's jobs has said what it lacks. */
export async function whyNobodyTakes(
  bus: Bus,
  hosts: readonly Presence[],
  demand: Demand,
): Promise<string | undefined> {
  const replies = await Promise.all(
    hosts
      .filter(({ serving, scopes }) => serving || scopes.includes(demand.scope))
      .map(({ id }) => bus.services.ask(`${id}.lacks`, demand, answerSchema, ANSWER_TIMEOUT_MS)),
  );
  const lacks = replies.map((reply) => ('answer' in reply ? reply.answer.lack : undefined));
  return lacks.length === 0 || lacks.includes(undefined) ? undefined : `No host can take it. ${lacks[0]}`;
}

/** The same view, with the cause on each task whose work no host has taken. */
export async function withUnclaimed(bus: Bus, view: RunView): Promise<RunView> {
  const [hosts, jobs] = await Promise.all([liveHosts(bus), readTable(bus, 'job')]);
  const causes = new Map<string | undefined, string | undefined>();
  const waits: Wait[] = [];
  for (const job of jobs.values()) {
    if (job.scope !== view.run || hosts.some(({ id }) => id === job.host)) continue;
    const { needs } = job;
    if (!causes.has(needs)) causes.set(needs, await whyNobodyTakes(bus, hosts, { scope: view.run, needs }));
    const wait = waitOf(job, causes.get(needs));
    if (wait) waits.push(wait);
  }
  return withWaits(view, waits);
}

/** For live views, which ask no host anything: the work that has been ordered and never claimed. */
export class UnclaimedJobs {
  private readonly waits = new Map<string, Wait>();

  follow(bus: Bus, onChange: (run: string) => void): Tail {
    const board = new JobBoard(bus, (key, job) => {
      const wait = job?.claims === 0 ? waitOf(job) : undefined;
      const changed = wait ?? this.waits.get(key);
      if (wait) this.waits.set(key, wait);
      else this.waits.delete(key);
      if (changed) onChange(changed.run);
    });
    return board.follow();
  }

  shownIn(view: RunView): RunView {
    return withWaits(view, [...this.waits.values()]);
  }
}

function waitOf({ owner, scope, heavy, cancelled }: JobRecord, lack?: string): Wait | undefined {
  const part = parsePart(owner.part ?? '');
  const reason = lack ?? (heavy ? NO_SLOT : undefined);
  if (part?.machine !== 'assignment' || !reason || cancelled) return undefined;
  return { run: scope, task: `${part.plan} ${part.index}`, reason };
}

function withWaits(view: RunView, waits: readonly Wait[]): RunView {
  const reasons = new Map(waits.flatMap(({ run, task, reason }) => (run === view.run ? [[task, reason]] : [])));
  if (reasons.size === 0) return view;
  const marked = (task: TaskView): TaskView => {
    const reason = reasons.get(`${task.plan} ${task.index}`);
    // The jobs and the journal are read apart, and the task may have gone further meanwhile.
    const isOrdered = task.state === 'running' || task.state === 'produced' || task.waitsFor === 'review';
    return reason && isOrdered ? { ...task, state: 'pending', waitsFor: 'host', reason } : task;
  };
  const leaves = Object.entries(view.leaves).map(([plan, tasks]) => [plan, tasks.map(marked)]);
  return { ...view, tasks: view.tasks.map(marked), leaves: Object.fromEntries(leaves) };
}
