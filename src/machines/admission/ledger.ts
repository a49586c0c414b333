import { z } from 'zod';
import type { Identity } from '../../actors/identity.js';
import { usageSchema } from '../../common/usage.js';
import { programNames } from '../../contract/agent-kinds.js';
import { type Boundary, budgetSchema } from '../../contract/model.js';
import { boundaryOf } from '../../contract/paths/boundary.js';
import type { Account } from '../budget.js';
import { type Plan, parts } from '../plan.js';
import { type Ticket, ticketSchema } from '../protocol.js';

const askSchema = ticketSchema.extend({
  launch: z.number(),
  agent: z.string().optional(),
  chain: z.array(z.string()).optional(),
  paths: z.array(z.string()).optional(),
  over: z.array(z.number()).optional(),
  /** What the asker was last told, so that it is not told again. */
  told: z.string().optional(),
});
export type Ask = z.infer<typeof askSchema>;

/** An ask in little room, since all of a run's 10,000 tasks may wait at once. Its agent is a place in a list, or -1. */
export type Waiting = [
  index: number,
  launch: number,
  agent: number,
  told: string,
  more?: Pick<Ask, 'leaf' | 'paths' | 'agent' | 'chain' | 'over'>,
];

const moreSchema = askSchema.pick({ leaf: true, paths: true, agent: true, chain: true, over: true });

export const ledgerSchema = z.object({
  concurrency: z.number(),
  budget: budgetSchema,
  spent: usageSchema,
  dearest: z.number(),
  waiting: z.array(z.tuple([z.number(), z.number(), z.number(), z.string(), moreSchema.optional()])),
  slots: z.array(askSchema.extend({ usage: usageSchema })),
  /** One that is `byHand` was given to a person unasked of its rivals, so no worker inherits it. */
  locks: z.array(askSchema.extend({ byHand: z.boolean().optional() })),
  /** As the team's limits have said: why each paused agent is, which of them need a person, and why the day allows none. */
  paused: z.record(z.string(), z.string()),
  needPerson: z.array(z.string()).optional(),
  day: z.string().optional(),
  /** Agents whose work came back paused, and of which the team's limits have yet to say why. */
  asking: z.array(z.string()).optional(),
  /** Nobody has asked for a slot since the run ended. */
  ended: z.boolean().optional(),
});
export type Ledger = z.infer<typeof ledgerSchema>;

export function newLedger({ settings: { concurrency, budget }, stored }: Plan): Ledger {
  return {
    concurrency,
    budget,
    spent: stored.spent,
    dearest: 0,
    waiting: [],
    slots: [],
    locks: [],
    paused: {},
  };
}

/** Stored asks hold places in this list, so a program that joins the first four must move nobody. */
function agentsOf({ settings }: Plan): string[] {
  return [...programNames.slice(0, 4), ...Object.keys(settings.agents), ...programNames.slice(4)];
}

export function toWaiting(plan: Plan, { index, launch, agent, told = '', leaf, paths, chain, over }: Ask): Waiting {
  const place = agent === undefined ? -1 : agentsOf(plan).indexOf(agent);
  const unlisted = place < 0 && agent !== undefined && { agent };
  return leaf || paths || chain || over || unlisted
    ? [index, launch, place, told, { leaf, paths, chain, over, ...unlisted }]
    : [index, launch, place, told];
}

export function toAsk(plan: Plan, [index, launch, place, told, more]: Waiting): Ask {
  return { index, launch, agent: agentsOf(plan)[place], told: told || undefined, ...more };
}

export function isSame(a: Ticket, b: Ticket): boolean {
  return a.index === b.index && a.leaf?.plan === b.leaf?.plan;
}

/** A mission's leaves work inside their mission's lock, and contend only with each other. */
export function mayContend(a: Ask, b: Ask): boolean {
  return a.leaf?.plan === b.leaf?.plan && !a.over?.includes(b.index) && !b.over?.includes(a.index);
}

export function without<T extends Ticket>(tickets: T[], ticket: Ticket): T[] {
  return tickets.filter((other) => !isSame(other, ticket));
}

export function holderOf(plan: Plan, { index, leaf }: Ticket): Identity {
  return leaf ? parts.assignment(leaf.plan, index, leaf.owner) : plan.assignment(index);
}

export function idOf(plan: Plan, { index, leaf }: Ticket): string {
  return leaf?.id ?? plan.task(index).id;
}

export function runsAlone(plan: Plan, { index, leaf }: Ticket): boolean {
  return leaf ? leaf.alone : ['high', 'critical'].includes(plan.task(index).risk);
}

/** What a task locks: its boundary, less the shared paths. */
export function lockOf(plan: Plan, { index, leaf, paths = [] }: Ticket & Pick<Ask, 'paths'>): Boundary {
  const { files, allowed, forbidden } = leaf?.boundary ?? boundaryOf(plan.task(index));
  return { files, allowed: [...allowed, ...paths], forbidden: [...forbidden, ...(plan.settings.sharedPaths ?? [])] };
}

/** A task with no paths has no lock. */
export function needsLock(plan: Plan, ask: Ticket & Pick<Ask, 'paths'>): boolean {
  const { files, allowed } = lockOf(plan, ask);
  return files.length + allowed.length > 0;
}

export function accountOf({ budget, spent, dearest, slots }: Ledger): Account {
  return { budget, spent, dearest, underWay: slots.flatMap(({ agent, usage }) => (agent ? [usage] : [])) };
}
