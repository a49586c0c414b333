import { z } from 'zod';
import { actKind, words } from './act-kind.js';
import { confirmResuming } from './resuming.js';

const run = z.string();

export const inboxActs = {
  amend: actKind({ run, text: words }, async (team, { run, text }, _id, confirm) => {
    await confirmResuming(team, run, confirm);
    await team.amend(text, { run, wait: false });
  }),
  lift: actKind({ run: z.never().optional() }, (team) => team.liftPauses()),
  dismiss: actKind({ runs: z.array(z.strictObject({ run, mark: z.number() })) }, async (team, { runs }) => {
    for (const { run, mark } of runs) await team.dismiss(run, mark);
  }),
  undismiss: actKind({ run }, (team, { run }) => team.undismiss(run)),
};
