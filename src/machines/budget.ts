// The sums by which admission, a goal and a call outside any run are each held to a budget.
import { inDollars } from '../common/money.js';
import { addUsage, tokensOf, type Usage } from '../common/usage.js';
import type { Budget } from '../contract/model.js';

export interface Account {
  budget: Budget;
  /** By calls that have ended, and the most that one has cost, which is what a money budget reserves for the next. */
  spent: Usage;
  dearest?: number;
  /** What each call that has not ended has spent so far. */
  underWay?: readonly Usage[];
}

export function afterSpending(
  { spent, dearest }: { spent: Usage; dearest: number },
  call: Usage,
): { spent: Usage; dearest: number } {
  return { spent: addUsage(spent, call), dearest: Math.max(dearest, call.usd ?? 0) };
}

export function isExhausted({ budget, spent, underWay = [] }: Account): boolean {
  const total = underWay.reduce(addUsage, spent);
  const { tokens = Number.POSITIVE_INFINITY, usd = Number.POSITIVE_INFINITY } = budget;
  return tokensOf(total) >= tokens || (total.usd ?? 0) >= usd;
}

/** Why the budget cannot cover one more call, beside what is reserved for those under way. */
export function shortfall(
  { budget, spent, dearest = 0, underWay = [] }: Account,
  reserveTokens: number,
): string | undefined {
  const tokens = underWay.reduce((sum, usage) => sum + Math.max(reserveTokens, tokensOf(usage)), tokensOf(spent));
  if (budget.tokens !== undefined && tokens + reserveTokens > budget.tokens) {
    return `A launch reserves ${reserveTokens} tokens, and ${tokens} of the budget's ${budget.tokens} are spent or reserved.`;
  }
  const usd = underWay.reduce((sum, usage) => sum + Math.max(dearest, usage.usd ?? 0), spent.usd ?? 0);
  if (budget.usd === undefined || (usd < budget.usd && usd + dearest <= budget.usd)) return undefined;
  return `A launch reserves ${inDollars(dearest)}, and ${inDollars(usd)} of the budget's ${inDollars(budget.usd)} is spent or reserved.`;
}
