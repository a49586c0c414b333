import type { Plan } from '../../machines/plan.js';
import type { StepOrder } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import type { Runtime } from '../shared/runtime.js';

/** The log of one part of a step. A mission and its leaves share a folder. */
export function stepLog({ session }: Runtime, plan: Plan, { index, launch }: StepOrder, part: string): string {
  const { mission } = plan.stored;
  const { id } = plan.task(index);
  const name = `${mission ? `${id}-` : ''}${String(launch).padStart(2, '0')}-${part}`;
  return logFile(session.home, plan.run, name, mission?.id ?? id);
}
