// The acts that free what waits, or stop what runs. The work that follows goes on in this process.

import { z } from 'zod';
import { parseBudget } from '../../contract/settings.js';
import { outdated } from '../../machines/steering/waits.js';
import { typedBudget } from './budget.js';
import { actKind, words } from './kind.js';
import { confirmResuming } from './resuming.js';

const about = { run: z.string(), task: z.string().optional(), waitId: z.string().optional() };
/** What has no `waitId` is named by how it stood: a task by its attempts, and a run by its status. */
const stood = z.strictObject({ attempts: z.number().optional(), status: z.string().optional() }).optional();

export const steeringActs = {
  approve: actKind(
    { ...about, done: z.boolean().optional(), narrow: words.optional() },
    async (team, { task, ...options }, _id, confirm) => {
      await confirmResuming(team, options.run, confirm);
      await team.approve(task, { ...options, wait: false });
    },
  ),
  reject: actKind({ ...about, reason: words.optional() }, async (team, { task, ...options }, _id, confirm) => {
    if (options.reason) await confirmResuming(team, options.run, confirm);
    await team.reject(task, { ...options, confirm, wait: false });
  }),
  answer: actKind({ ...about, text: words }, async (team, { text, ...options }, _id, confirm) => {
    await confirmResuming(team, options.run, confirm);
    await team.answer(text, { ...options, wait: false });
  }),
  retry: actKind({ ...about, stood }, async (team, { task, ...options }, _id, confirm) => {
    await confirmResuming(team, options.run, confirm);
    await team.retry(task, { ...options, confirm, wait: false });
  }),
  cancel: actKind({ ...about, stood }, async (team, { task, ...options }) => {
    await team.cancel(task, { ...options, wait: false });
  }),
  resume: actKind(
    { run: z.string(), budget: words.optional(), raises: z.boolean().optional() },
    async (team, { run, budget: typed, raises }, _id, confirm) => {
      const budget = typed === undefined ? undefined : raises ? typedBudget(typed) : parseBudget(typed);
      if (raises) await confirmResuming(team, run, confirm);
      await team.resume({ run, budget, raises, keepPauses: raises, wait: false });
    },
  ),
  settle: actKind(
    { question: z.string(), approve: z.boolean(), text: words.optional() },
    async (team, { question, ...ruling }, id, confirm) => {
      const open = (await team.questions()).find((each) => each.id === question);
      // A page names only questions that it has shown.
      if (!open && id !== undefined) throw outdated();
      if (open?.move) await confirmResuming(team, open.serves?.run, confirm);
      await team.settle(question, ruling, { wait: false, skipsReply: true });
    },
  ),
  send: actKind({ member: z.string(), text: words }, (team, { member, text }, id) => team.send(member, text, { id })),
};
