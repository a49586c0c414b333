import type { Job } from '../../actors/job.js';
import type { Plan } from '../../machines/plan.js';
import type { StepOrder } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import { announcing, type Showing } from '../shared/check-progress.js';
import type { Runtime } from '../shared/runtime.js';

/** The log of one part of a step. A mission and its leaves share a folder. */
export function stepLog({ session }: Runtime, plan: Plan, { index, launch }: StepOrder, part: string): string {
  const { mission } = plan.stored;
  const { id } = plan.task(index);
  const name = `${mission ? `${id}-` : ''}${String(launch).padStart(2, '0')}-${part}`;
  return logFile(session.home, plan.run, name, mission?.id ?? id);
}

/** Announces the checks of one part of a step. */
export function showingOf({ session }: Runtime, plan: Plan, { input, resumed }: Job<StepOrder>, part: string): Showing {
  const job = `${plan.id}-${input.index}-${part}`;
  const step = { plan: plan.id, index: input.index, attempt: input.attempt };
  const isProbe = part === 'cautions' || undefined;
  return announcing(session, { run: plan.run, job, task: plan.task(input.index).id, resumed, step, isProbe });
}
