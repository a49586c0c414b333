import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { token } from '../bus/subjects.js';
import { addUsage, noUsage, tokensOf, type Usage, usageSchema } from '../common/usage.js';

const costSchema = z.object({ member: z.string(), usage: usageSchema, lastJob: z.string() });

/** What each member has spent on thinking about its mail. What its tasks cost is in their runs. */
export class ThinkingCosts {
  constructor(private readonly store: Store) {}

  /** A member has one thought at a time, so a job that is repeated is the last one. */
  async add(member: string, job: string, spent: Usage): Promise<void> {
    await this.store.update(`cost.${token(member)}`, costSchema, (old) => {
      if (old?.lastJob === job) return undefined;
      const before = old?.usage ?? noUsage;
      const isUnknown = [before, spent].some((usage) => usage.usd === null && tokensOf(usage) > 0);
      return { member, usage: { ...addUsage(before, spent), ...(isUnknown && { usd: null }) }, lastJob: job };
    });
  }

  async byMember(): Promise<Map<string, Usage>> {
    const costs = await this.store.list('cost.*', costSchema);
    return new Map([...costs.values()].map(({ member, usage }) => [member, usage]));
  }
}
