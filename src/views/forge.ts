// How a run stands on its forge, in words.
import { nameSome } from '../common/caps.js';
import { counted } from '../common/counted.js';
import type { ForgeStanding } from '../machines/escort/standing.js';
import type { RunView } from './run-view.js';
import { statusOf } from './status.js';

type Forge = ForgeStanding['forge'];

/** Whether the run is accepted, and its escort is still at work on getting that to the pull request. */
export function isOnItsWay(view: RunView): boolean {
  const { forge, head, pullRequest } = view;
  return forge?.state === 'working' && statusOf(view, true) === 'accepted' && (!pullRequest || forge.head !== head);
}

export function describeForge({ issue, pullRequest: pull, forge }: Partial<ForgeStanding>): string {
  if (!forge) return '';
  const subject = pull
    ? `Pull request ${pull.number} is ${pull.state}: ${pull.url}`
    : issue && `For issue ${issue.number}: ${issue.url}`;
  const verdicts = pull?.state === 'open' ? [describeChecks(forge), ...describeReviews(forge)] : [];
  return [subject, ...verdicts, describeEscort({ pullRequest: pull, forge })].filter(Boolean).join('\n');
}

/** Empty unless something holds it up. */
export function describeEscort({ pullRequest: pull, forge }: Partial<ForgeStanding>): string {
  if (!forge) return '';
  const remarks = {
    waiting: `It waits for a person. ${forge.reason}`,
    retrying: `It will be tried again. ${forge.reason}`,
    ended: pull && pull.state !== 'open' ? '' : `It is no longer looked after. ${forge.reason}`,
    working: '',
    resting: '',
  };
  return remarks[forge.state];
}

export function describeChecks({ checks }: Forge): string {
  if (!checks) return '';
  const named = (state: string): string[] =>
    checks.listed.flatMap((check) => (check.state === state ? check.name : []));
  const [red, pending] = [named('red'), named('pending')];
  if (red.length > 0) return `CI is red: ${nameSome(red)}.`;
  if (pending.length > 0) return `CI is running: ${nameSome(pending)}.`;
  return `CI is green, with ${counted(checks.total, 'check')}.`;
}

export function describeReviews({ reviews = [] }: Forge): string[] {
  return reviews.map(
    ({ by, isApproval, isStale }) =>
      `${by} ${isApproval ? 'approved' : 'asked for changes to'} ${isStale ? 'an earlier commit' : 'it'}.`,
  );
}

export function forgeInShort({ issue, pullRequest: pull, forge }: Partial<ForgeStanding>): string {
  const hold = forge?.state === 'waiting' ? 'waits for a person' : forge?.state === 'retrying' ? 'held up' : '';
  return [pull ? `pull request ${pull.number} ${pull.state}` : issue && `issue ${issue.number}`, hold]
    .filter(Boolean)
    .join(', ');
}

/** Of an accepted run: whether `pr` would do anything. */
export function needsPublishing({
  head,
  forge,
  pullRequest,
}: Pick<RunView, 'head' | 'forge' | 'pullRequest'>): boolean {
  if (forge?.state === 'waiting' || (pullRequest && pullRequest.state !== 'open')) return false;
  return forge?.head !== head || forge?.state === 'ended';
}
