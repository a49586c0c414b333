// What a person's ruling on a member's or the leader's question means.
import type { AnyEventObject } from 'xstate';
import { TroupeError } from '../../common/errors.js';
import { describeMove, type Move } from '../talk/letter.js';
import type { OpenQuestion } from '../talk/questions.js';
import { type Letter, toTask } from './plan.js';
import { everyTask, type Standing, type TaskStanding } from './standing.js';

/** `approve` is for a disputed boundary. Without it the boundary stays. */
export type Ruling = { text: string; approve?: false } | { approve: boolean; text?: string };

/** What a task asks while a boundary is disputed. Stored tasks wait on these very words, and file the answer under them. */
export function disputeOver(move: Move): string {
  return `${move.from} does not agree to move ${describeMove(move)}. Approve or reject the move.`;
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
    : `Rejected: ${move.path} stays with ${move.from}. ${text}`.trim();
  return heldUpBy(move, view).map((task) => toTask(task, { type: 'answer', text: word }));
}
