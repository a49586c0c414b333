// How a run stands on its forge, in words.
import type { ForgeStanding } from '../machines/escort/standing.js';
import type { Step } from '../machines/steering/waits.js';

export function describeForge({ issue, pullRequest: pull, forge }: Partial<ForgeStanding>): string {
  if (!forge) return '';
  const subject = pull
    ? `Pull request ${pull.number} is ${pull.state}: ${pull.url}`
    : issue && `For issue ${issue.number}: ${issue.url}`;
  const remarks = {
    waiting: `It waits for a person. ${forge.reason}`,
    retrying: `It will be tried again. ${forge.reason}`,
    ended: pull && pull.state !== 'open' ? '' : `It is no longer looked after. ${forge.reason}`,
    working: '',
    resting: '',
  };
  return [subject, remarks[forge.state]].filter(Boolean).join('\n');
}

/** The commands that answer an escort's own question. */
export function forgeSteps({ run, forge }: { run: string } & Partial<ForgeStanding>): Step[] {
  if (forge?.state !== 'waiting') return [];
  const flags = `--run ${run} --wait-id ${forge.waitId}`;
  return [
    [`diff --run ${run}`, 'see the change'],
    [`approve ${flags}`, 'allow it'],
    [`reject ${flags}`, 'refuse it'],
  ];
}
