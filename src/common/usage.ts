import { z } from 'zod';

/** `usd` is null where an agent did not report its cost: unknown is never shown as zero. */
export const usageSchema = z.object({ inputTokens: z.number(), outputTokens: z.number(), usd: z.number().nullable() });
export type Usage = z.infer<typeof usageSchema>;

export const noUsage: Usage = { inputTokens: 0, outputTokens: 0, usd: null };

export function tokensOf(usage: Usage): number {
  return usage.inputTokens + usage.outputTokens;
}

/** The sum's `usd` is what is known to have been spent. */
export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    usd: a.usd === null && b.usd === null ? null : (a.usd ?? 0) + (b.usd ?? 0),
  };
}

/** For people: a total's `usd` is unknown if that of any part is. */
export function totalOf(parts: readonly { usage: Usage }[]): Usage {
  const total = parts.reduce((sum, { usage }) => addUsage(sum, usage), noUsage);
  return parts.some(({ usage }) => usage.usd === null && tokensOf(usage) > 0) ? { ...total, usd: null } : total;
}
