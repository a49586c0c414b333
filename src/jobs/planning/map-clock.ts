import { setTimeout as delay } from 'node:timers/promises';
import { type Job, wasCancelled } from '../../actors/job.js';
import { holdOf } from '../../machines/limits/context.js';
import { heldIn } from '../../machines/limits/share.js';
import { type Plan, parsePart } from '../../machines/plan.js';
import { limitsState, spendingState } from '../../store/machine-state.js';
import { readSlots } from '../../store/team-slots.js';
import type { Runtime } from '../shared/runtime.js';

const TICK_MS = 1000;

/** A time limit that runs only while a host works on the run. A stored timer would count the night that it was off. */
export async function clock(runtime: Runtime, { input, owner, signal }: Job<{ ms: number }>): Promise<object> {
  const plan = await runtime.plans.get(parsePart(owner.part ?? '')?.plan ?? '');
  for (let left = input.ms; left > 0 && !signal.aborted; ) {
    const pace = await paceOf(runtime, plan);
    const ms = Math.min(Math.ceil(left / pace), TICK_MS);
    await delay(ms, undefined, { signal }).catch(() => {});
    left -= ms * pace;
  }
  if (!wasCancelled(signal)) signal.throwIfAborted();
  return {};
}

/** The share of a run's work that the team's limits let go on. */
async function paceOf({ bus }: Runtime, plan: Plan): Promise<number> {
  const [limits, slots] = await Promise.all([limitsState({ bus }), readSlots(bus)]);
  if (holdOf(limits, undefined, bus.clock.now())) return 0;
  // A run that waits for one provider may be at work with a fallback.
  const awaitsProvider = limits.waiters.some(({ waiter }) => waiter.part === plan.admission.part);
  if (awaitsProvider && (await spendingState({ bus }, plan)).slots.length === 0) return 0;
  const claims = slots.claims.filter((claim) => claim.run === plan.run);
  const wanted = claims.reduce((sum, claim) => sum + claim.wanted, 0);
  return wanted > 0 ? heldIn(claims) / (heldIn(claims) + wanted) : 1;
}
