// The acts that begin work, and those that deliver it.

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { limits } from '../../common/limits.js';
import { SETTINGS_FILE } from '../../contract/settings.js';
import { lookAfter } from '../../team/forge/look-after.js';
import { type NewWork, preview, setUp, startWork } from '../../team/runs/new-work.js';
import type { Team } from '../../team/team.js';
import { typedBudget } from './budget.js';
import { actKind, words } from './kind.js';

const choices = { agent: words.optional(), base: words.optional(), budget: words.optional() };
const contract = z.union([z.strictObject({ file: words }), z.strictObject({ text: z.string() })]);
const result = { run: z.string(), head: z.string() };

// Base64, and text that JSON has to escape, take more room than their bytes.
const WITH_FILES = { maxBytes: limits.attachments * limits.attachmentBytes * 1.4 };
const WITH_CONTRACT = { maxBytes: limits.contractBytes * 2 };

export const workActs = {
  goal: actKind(
    { ...choices, text: words, files: z.array(z.strictObject({ name: words, base64: z.string() })) },
    (team, { text, files, ...chosen }, id) => {
      const uploads = files.map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, 'base64') }));
      return start(team, id, { goal: text, uploads }, chosen);
    },
    WITH_FILES,
  ),
  issue: actKind({ ...choices, issue: words }, (team, { issue, ...chosen }, id) => start(team, id, { issue }, chosen)),
  preview: actKind({ contract }, (team, { contract }) => preview(team.hosting, contract), WITH_CONTRACT),
  run: actKind(
    { ...choices, contract, seen: z.string() },
    (team, { contract, seen, ...chosen }, id) => start(team, id, { contract, seen }, chosen),
    WITH_CONTRACT,
  ),
  init: actKind({ file: z.literal(SETTINGS_FILE) }, (team) => setUp(team.hosting)),
  apply: actKind({ ...result, onto: z.string().nullable() }, async (team, { run, ...seen }) => {
    const { applied, commits } = await team.apply({ run, seen });
    return { applied, commits };
  }),
  pr: actKind({ ...result, base: words.optional() }, async (team, { run, head, base }) => {
    await team.pullRequest({ run, base, seen: { head }, lookAfter: true });
  }),
  'look-after': actKind({ run: z.string() }, (team, { run }) => lookAfter(team.hosting, run)),
};

function start(
  team: Team,
  id: string | undefined,
  work: NewWork,
  { budget, ...chosen }: { agent?: string; base?: string; budget?: string },
): Promise<string> {
  return startWork(team.hosting, id ?? randomUUID(), work, {
    ...chosen,
    budget: budget === undefined ? undefined : typedBudget(budget),
  });
}
