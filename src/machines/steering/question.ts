// What a person's ruling on a member's or the leader's question means.
import type { AnyEventObject } from 'xstate';
import { TroupeError } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { describeMove, type Move } from '../talk/letter.js';
import type { OpenQuestion } from '../talk/questions.js';
import { type Letter, toTask } from './plan.js';
import { everyTask, type Standing, type TaskStanding } from './standing.js';

export { isConsent } from '../../common/consent.js';

/** `approve` is for a disputed boundary. Without it the boundary stays. */
export type Ruling = { text: string; approve?: false } | { approve: boolean; text?: string };

/** What a task asks while a boundary is disputed. Stored tasks wait on these very words, and file the answer under them. */
export function disputeOver(move: Move): string {
  return `${move.from} does not agree to move ${describeMove(move)}. Approve or reject the move.`;
}

/** The id of the leader's question that a task with this reason waits for, if it waits for one. */
export function disputeIn(reason: string): string | undefined {
  const move = /^\S+ does not agree to move (.*)\. Approve or reject the move\.$/s.exec(reason)?.[1];
  return move && digest(move, 6);
}

export function isPlainYes(text: string): boolean {
  return /^\s*(y|yes|ok|okay)[\s.!]*$/i.test(text);
}

/** Not "no problem". */
export function isPlainNo(text: string): boolean {
  return /^\s*(n|no)\s*([,.;:!]|$)/i.test(text);
}

/** Whether an answer to a disputed move keeps the task out of the path. */
export function isRejection(answer: string): boolean {
  return answer.startsWith('Rejected:') || isPlainNo(answer);
}

/** Whether an answer to a disputed move is the one that `releases` gives for an approval. */
export function isApproval(answer: string): boolean {
  return answer.startsWith('Approved:') && answer.endsWith('and change it.');
}

export function mailToAsker(
  { id, asker, text: asked, move, parties = [] }: OpenQuestion,
  { text, approve }: Ruling,
): AnyEventObject {
  if (!move && (approve || !text?.trim())) {
    const message = `The question ${id} needs an answer in words. Give it with \`troupe answer\`.`;
    throw new TroupeError('bad-argument', message);
  }
  if (asker !== 'leader') return { type: 'answer', id, text };
  const told = text && `The leader asked a person: ${asked}\nThe person's answer: ${text}`;
  return { type: 'ruling', id, move: approve ? move : undefined, text: told, parties };
}

export function heldUpBy(move: Move, view: Standing): TaskStanding[] {
  return everyTask(view).filter(({ waitsFor, reason }) => waitsFor === 'answer' && reason === disputeOver(move));
}

export function releases(move: Move, { approve, text = '' }: Ruling, view: Standing): Letter[] {
  const word = approve
    ? `Approved: ${move.path} is ${move.to}'s now. Name it in \`needs\`, and change it.`
    : approve === false
      ? `Rejected: ${move.path} stays with ${move.from}. ${text}`.trim()
      : `${text}\n(${move.path} stays with ${move.from}. If these words allow a change there, name it in \`needs\`, and it is lent for this task.)`;
  return heldUpBy(move, view).map((task) => toTask(task, { type: 'answer', text: word }));
}
