// A step begins only as the team's limits allow, before it has a worktree or a clock.
import { type Job, wasCancelled } from '../../actors/job.js';
import { counted } from '../../common/counted.js';
import { type StepOrder, type StepReport, stepReport } from '../../machines/step.js';
import type { Runtime } from '../shared/runtime.js';
import { LimitedCall } from '../shared/team-limits.js';

export async function withinLimits(
  runtime: Runtime,
  job: Job<StepOrder>,
  work: () => Promise<StepReport>,
): Promise<StepReport> {
  const { slots, plans, keys, session } = runtime;
  const { agent } = job.input;
  const plan = await plans.get(job.input.plan);
  // One that another host began has files to save first, and is held back at its next call.
  const isUnbegun = job.progress === undefined;
  const heldBack = async (): Promise<StepReport | undefined> => {
    if (!agent || !isUnbegun || job.signal.aborted) return undefined;
    // The step itself says what is wrong with an agent's settings.
    const settings = await keys.resolve(agent, plan.settings, plan.stored).catch(() => undefined);
    const verdict = settings && (await new LimitedCall(session, agent, settings, plan.settings).heldBack());
    return verdict && stepReport('paused', { ...verdict, unbegun: true });
  };
  const isAnnounced = plan.settings.teamConcurrency !== undefined;
  if (isAnnounced && slots.limit === undefined) await slots.refresh();
  let waiting: Promise<void> | undefined;
  const sayWhy = (limit: number): void => {
    const reason = `Other work holds the team's ${counted(limit, 'slot')} (\`team_concurrency\`).`;
    // If this is lost, so is the job.
    waiting = job.tell({ type: 'leaf.held', reason }).catch(() => {});
  };
  return (
    (await heldBack()) ??
    slots.during(plan.run, job.signal, sayWhy, async () => {
      await waiting;
      if (waiting && isUnbegun && job.signal.aborted) {
        if (wasCancelled(job.signal)) return stepReport('stopped', { unbegun: true });
        throw job.signal.reason;
      }
      const held = waiting && (await heldBack());
      if (held) return held;
      const isShownWaiting = isAnnounced || waiting || (job.resumed && slots.limit !== undefined);
      if (isShownWaiting && !job.signal.aborted) await job.tell({ type: 'leaf.begun' });
      return work();
    })
  );
}
