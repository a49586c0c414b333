// The budget of a call that has no slot in admission, which stops the others.
import { z } from 'zod';
import { TroupeError } from '../../common/errors.js';
import { addUsage, noUsage, type Usage, usageSchema } from '../../common/usage.js';
import { type Budget, budgetSchema } from '../../contract/model.js';
import { isExhausted } from '../../machines/admission/ledger.js';
import type { Plan } from '../../machines/plan.js';
import { contextOf } from '../../store/machine-state.js';
import type { Runtime } from './runtime.js';

export interface Allowance {
  /** Aborted once nothing is left. */
  signal: AbortSignal;
  /** Takes the call's total so far. */
  note(usage: Usage): void;
}

const ledgerSchema = z.object({
  budget: budgetSchema,
  spent: usageSchema,
  slots: z.array(z.object({ usage: usageSchema })),
});

export function allowanceOf(budget: Budget, spent: Usage = noUsage): Allowance {
  const end = new AbortController();
  const note = (usage: Usage): void => {
    if (isExhausted({ budget, spent: addUsage(spent, usage), slots: [] })) end.abort();
  };
  note(noUsage);
  return { signal: end.signal, note };
}

/** For a call outside any run, which cannot wait for a larger budget. */
export function requireCover({ tokens }: Budget, reserveTokens: number): void {
  if (tokens === undefined || tokens >= reserveTokens) return;
  const message = `A launch reserves ${reserveTokens} tokens, and the budget is ${tokens}. Give a larger --budget.`;
  throw new TroupeError('over-budget', message);
}

/** What a run has left at this moment. */
export async function allowanceIn(runtime: Runtime, plan: Plan): Promise<Allowance> {
  const ledger = await contextOf(runtime, plan.admission, ledgerSchema);
  if (!ledger) return allowanceOf(plan.settings.budget, plan.stored.spent);
  return allowanceOf(ledger.budget, ledger.slots.map(({ usage }) => usage).reduce(addUsage, ledger.spent));
}
