import { z } from 'zod';
import { dismiss, undismiss } from '../../team/inbox/dismiss.js';
import { resumeTeam } from '../../team/limits.js';
import { actKind, words } from './kind.js';
import { confirmResuming } from './resuming.js';

const run = z.string();

export const inboxActs = {
  amend: actKind({ run, text: words }, async (team, { run, text }, _id, confirm) => {
    await confirmResuming(team, run, confirm);
    await team.amend(text, { run, wait: false });
  }),
  lift: actKind({ run: z.never().optional() }, (team) => resumeTeam(team.hosting, {})),
  dismiss: actKind({ runs: z.array(z.strictObject({ run, mark: z.number() })) }, async (team, { runs }) => {
    for (const { run, mark } of runs) await dismiss(team.hosting.session, run, mark);
  }),
  undismiss: actKind({ run }, (team, { run }) => undismiss(team.hosting.session, run)),
};
