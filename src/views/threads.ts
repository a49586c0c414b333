// The threads of a run's review, and the words for how each stands.
import type { RunView } from './run-view.js';

export type CommentState = 'kept' | 'waiting' | 'at-work' | 'answered' | 'failed' | 'dropped';

export interface Comment {
  id: string;
  round: string;
  /** `user`, or a login on the forge. */
  from: string;
  text: string;
  at: string;
  isFromPull: boolean;
  state: CommentState;
  /** How it stands, in words. */
  standing: string;
  /** Why it failed, or what it waits for. */
  reason?: string;
  /** It is kept although the run could take it, as when its host died. */
  isStalled?: boolean;
  /** Who has it, and with which task. */
  owner?: string;
  task?: string;
  reply?: string;
  /** Whether files changed for it. The task's change shows how. */
  hasChanged?: boolean;
}

/** A line of the change: one of the file as it is, or a deleted one of the file as it was. */
export interface Place {
  path?: string;
  side?: 'old' | 'new';
  line?: number;
}

export interface Thread {
  id: string;
  /** As it was written. Empty for a thread on the whole. */
  on: Place;
  /** The lines that its writer saw, ending with the one that it is on. */
  hunk?: string;
  /** Where that is in the run's change now. It lacks a line that has been changed or removed. */
  now: Place;
  comments: Comment[];
}

export function describePlace({ path, side, line }: Place): string {
  if (path === undefined) return 'the whole change';
  return line === undefined ? path : `${path}:${side === 'old' ? '-' : ''}${line}`;
}

export function isOutdated({ on, now }: Thread): boolean {
  return on.line !== undefined && now.line === undefined;
}

/** What has become of its line. Undefined if that is where it was. */
export function describeMove(thread: Thread): string | undefined {
  const { on, now } = thread;
  if (isOutdated(thread)) return 'outdated';
  return describePlace(on) === describePlace(now) ? undefined : `now at ${describePlace(now)}`;
}

export function standingOf(state: CommentState, owner = 'its owner'): string {
  return {
    kept: 'kept until the run is accepted',
    waiting: `waiting, with ${owner}`,
    'at-work': `${owner} is at work`,
    answered: `answered by ${owner}`,
    failed: `not taken up by ${owner}`,
    dropped: 'dropped',
  }[state];
}

/** What sending a comment will do. */
export function whatFollows(isAccepted: boolean, isApplied: boolean): string {
  if (!isAccepted) return 'Comments are kept until the run is accepted, and then go to their owners as work.';
  const again = isApplied ? ' The run is applied already, so what they change has to be applied again.' : '';
  return `Each comment goes to the owner of its file, as work.${again}`;
}

/** Why a run takes no comments, where it does not. */
export function whyClosed({ run, head, base, pullRequest }: RunView): string | undefined {
  if (!head || head === base) return `Nothing has landed in the run ${run}, so there is nothing to comment on.`;
  return pullRequest?.state === 'merged'
    ? `The pull request of the run ${run} is merged, so no further change could be delivered. Start a new run for that.`
    : undefined;
}
