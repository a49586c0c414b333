// Work that no host can take, and why.
import { z } from 'zod';
import { jobRecordSchema, jobsIn } from '../../actors/job.js';
import type { Demand } from '../../actors/jobs.js';
import { liveHosts, type Presence } from '../../actors/peers.js';
import type { Bus } from '../../bus/bus.js';
import { parsePart } from '../../machines/plan.js';
import type { RunView, TaskView } from '../../views/run-view.js';

export const demandSchema = z.object({ scope: z.string(), needs: z.string().optional() });
const answerSchema = z.object({ lack: z.string().optional() });
const ANSWER_TIMEOUT_MS = 3000;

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

/** The same view, with the cause on each task whose work no host can take. */
export async function withUnclaimed(bus: Bus, view: RunView): Promise<RunView> {
  const [hosts, jobs] = await Promise.all([liveHosts(bus), bus.store.list(jobsIn(view.run), jobRecordSchema)]);
  const causes = new Map<string | undefined, string | undefined>();
  const reasons = new Map<string, string | undefined>();
  for (const { host, needs, owner } of jobs.values()) {
    const part = parsePart(owner.part ?? '');
    if (part?.machine !== 'assignment' || hosts.some(({ id }) => id === host)) continue;
    if (!causes.has(needs)) causes.set(needs, await whyNobodyTakes(bus, hosts, { scope: view.run, needs }));
    reasons.set(`${part.plan} ${part.index}`, causes.get(needs));
  }
  const marked = (task: TaskView): TaskView => {
    const reason = reasons.get(`${task.plan} ${task.index}`);
    return reason ? { ...task, state: 'pending', reason } : task;
  };
  const leaves = Object.entries(view.leaves).map(([plan, tasks]) => [plan, tasks.map(marked)]);
  return { ...view, tasks: view.tasks.map(marked), leaves: Object.fromEntries(leaves) };
}
