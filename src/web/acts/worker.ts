// The acts on one task's worker, and on one member.

import { z } from 'zod';
import { requireAsSeen, steerOnce } from '../../team/runs/steer-task.js';
import { actKind, words } from './kind.js';
import { confirmResuming } from './resuming.js';

const about = { run: z.string(), task: z.string() };
/** How many attempts the person saw the task to have had. */
const attempt = z.number().int().min(0).optional();

export const workerActs = {
  steer: actKind({ ...about, attempt, text: words }, async (team, fields, id, confirm) => {
    await confirmResuming(team, fields.run, confirm);
    await steerOnce(team.hosting, { ...fields, id });
  }),
  takeover: actKind({ ...about, attempt }, async (team, seen) => {
    requireAsSeen(await team.view(seen.run), seen);
    return team.takeover(seen.task, { run: seen.run });
  }),
  handback: actKind(
    { ...about, folder: z.string().optional(), done: z.boolean().optional(), note: words.optional() },
    async (team, { task, folder, ...options }, _id, confirm) => {
      requireAsSeen(await team.view(options.run), { run: options.run, task, folder });
      await confirmResuming(team, options.run, confirm);
      await team.handback(task, { ...options, wait: false });
    },
  ),
};

export const memberActs = {
  remember: actKind({ member: z.string(), text: words }, (team, { member, text }) => team.remember(member, text)),
  forget: actKind({ member: z.string(), note: words }, (team, { member, note }) => team.forget(member, note)),
  unpause: actKind({ member: z.string() }, (team, { member }) => team.unpause(member)),
};
