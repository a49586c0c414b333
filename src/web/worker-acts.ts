// The acts on one task's worker, and on one member.
import { z } from 'zod';
import { actKind, words } from './act-kind.js';

const about = { run: z.string(), task: z.string() };
/** How many attempts the person saw the task to have had. */
const attempt = z.number().int().min(0).optional();

export const workerActs = {
  steer: actKind({ ...about, attempt, text: words }, (team, fields, id) => team.steerOnce({ ...fields, id })),
  takeover: actKind({ ...about, attempt }, async (team, seen) => {
    await team.requireAsSeen(seen);
    return team.takeover(seen.task, { run: seen.run });
  }),
  handback: actKind(
    { ...about, folder: z.string().optional(), done: z.boolean().optional(), note: words.optional() },
    async (team, { task, folder, ...options }) => {
      await team.requireAsSeen({ run: options.run, task, folder });
      await team.handback(task, { ...options, wait: false });
    },
  ),
};

export const memberActs = {
  remember: actKind({ member: z.string(), text: words }, (team, { member, text }) => team.remember(member, text)),
  forget: actKind({ member: z.string(), note: words }, (team, { member, note }) => team.forget(member, note)),
  unpause: actKind({ member: z.string() }, (team, { member }) => team.unpause(member)),
};
