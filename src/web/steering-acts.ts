// The acts that free what waits, or stop what runs. The work that follows goes on in this process.
import { z } from 'zod';
import { parseBudget } from '../contract/settings.js';
import { actKind, words } from './act-kind.js';

const about = { run: z.string(), task: z.string().optional(), waitId: z.string().optional() };

export const steeringActs = {
  approve: actKind(
    { ...about, done: z.boolean().optional(), narrow: words.optional() },
    async (team, { task, ...options }) => void (await team.approve(task, { ...options, wait: false })),
  ),
  reject: actKind(
    { ...about, reason: words.optional() },
    async (team, { task, ...options }) => void (await team.reject(task, { ...options, wait: false })),
  ),
  answer: actKind(
    { ...about, text: words },
    async (team, { text, ...options }) => void (await team.answer(text, { ...options, wait: false })),
  ),
  retry: actKind(
    about,
    async (team, { task, ...options }) => void (await team.retry(task, { ...options, wait: false })),
  ),
  cancel: actKind(
    about,
    async (team, { task, ...options }) => void (await team.cancel(task, { ...options, wait: false })),
  ),
  resume: actKind({ run: z.string(), budget: words.optional() }, async (team, { run, budget }) => {
    await team.resume({ run, wait: false, budget: budget === undefined ? undefined : parseBudget(budget) });
  }),
  settle: actKind(
    { question: z.string(), approve: z.boolean(), text: words.optional() },
    async (team, { question, ...ruling }) => void (await team.settle(question, ruling, { wait: false })),
  ),
  send: actKind({ member: z.string(), text: words }, (team, { member, text }, id) => team.send(member, text, { id })),
};
