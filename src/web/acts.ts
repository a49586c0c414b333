import { z } from 'zod';
import { parseBudget } from '../contract/settings.js';
import type { Team } from '../team/team.js';

const words = z.string().trim().min(1);
const about = { run: z.string(), task: z.string().optional(), waitId: z.string().optional() };

/** What a person can do from the page. */
export const pageActionSchema = z.discriminatedUnion('act', [
  z.strictObject({ act: z.literal('approve'), ...about, done: z.boolean().optional(), narrow: words.optional() }),
  z.strictObject({ act: z.literal('reject'), ...about, reason: words.optional() }),
  z.strictObject({ act: z.literal('answer'), ...about, text: words }),
  z.strictObject({ act: z.enum(['retry', 'cancel']), ...about }),
  z.strictObject({ act: z.literal('resume'), run: z.string(), budget: words.optional() }),
  z.strictObject({ act: z.literal('settle'), question: z.string(), approve: z.boolean(), text: words.optional() }),
  z.strictObject({ act: z.literal('send'), member: z.string(), text: words }),
]);
export type PageAction = z.infer<typeof pageActionSchema>;

/** Resolves once the team has taken it in. The work that follows goes on in this process. */
export async function perform(team: Team, act: PageAction): Promise<unknown> {
  if (act.act === 'send') return team.send(act.member, act.text);
  if (act.act === 'settle') return team.settle(act.question, { approve: act.approve, text: act.text }, { wait: false });
  const options = { run: act.run, wait: false, waitId: 'waitId' in act ? act.waitId : undefined };
  switch (act.act) {
    case 'approve':
      return team.approve(act.task, { ...options, done: act.done, narrow: act.narrow });
    case 'reject':
      return team.reject(act.task, { ...options, reason: act.reason });
    case 'answer':
      return team.answer(act.text, { ...options, task: act.task });
    case 'retry':
      return team.retry(act.task, options);
    case 'cancel':
      return team.cancel(act.task, options);
    case 'resume':
      return team.resume({ ...options, budget: act.budget === undefined ? undefined : parseBudget(act.budget) });
  }
}
