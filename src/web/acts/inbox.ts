import { z } from 'zod';
import { nameSome } from '../../common/caps.js';
import { codeOf, TroupeError } from '../../common/errors.js';
import { dismiss, undismiss } from '../../team/inbox/dismiss.js';
import { resumeTeam } from '../../team/limits.js';
import { actKind, words } from './kind.js';
import { confirmResuming } from './resuming.js';

const run = z.string();

export const inboxActs = {
  amend: actKind(
    { run, latestPlan: z.string().optional(), text: words },
    async (team, { text, ...seen }, _id, confirm) => {
      await confirmResuming(team, seen.run, confirm);
      await team.amend(text, { ...seen, text: true, wait: false });
    },
  ),
  lift: actKind({ run: z.never().optional() }, (team) => resumeTeam(team.hosting, {})),
  dismiss: actKind({ runs: z.array(z.strictObject({ run, mark: z.number() })) }, async (team, { runs }) => {
    const left: string[] = [];
    for (const { run, mark } of runs)
      await dismiss(team.hosting.session, run, mark).catch((error: unknown) => {
        if (codeOf(error) !== 'outdated' || runs.length === 1) throw error;
        left.push(run);
      });
    if (left.length > 0)
      throw new TroupeError('outdated', `${nameSome(left)} changed since you looked. Only the others were dismissed.`);
  }),
  undismiss: actKind({ run }, (team, { run }) => undismiss(team.hosting.session, run)),
};
