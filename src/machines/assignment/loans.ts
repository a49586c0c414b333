// What a person's word on a loan does to the task that asked for it.

import type { Effect } from '../../actors/effects.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import type { Plan } from '../plan.js';
import type { AssignmentMail } from '../protocol.js';
import {
  disputeIn,
  disputeOver,
  isApproval,
  isConsent,
  isPlainNo,
  isPlainYes,
  isRejection,
} from '../steering/question.js';
import type { Move } from '../talk/letter.js';
import { settle } from '../talk/questions.js';
import type { Assignment } from './context.js';
import { recordClaim } from './effects.js';

const LENT = 'Yes: they are lent for this task.';

/** `lends` is undefined for an answer in words. */
interface LoanRuling {
  lends?: boolean;
  text?: string;
}

export function rulingIn(event: Extract<AssignmentMail, { type: 'approve' | 'reject' | 'answer' }>): LoanRuling {
  if (event.type === 'approve') return { lends: true };
  if (event.type === 'reject') return { lends: false, text: event.reason };
  const { text } = event;
  return { text, lends: isPlainYes(text) ? true : isPlainNo(text) ? false : undefined };
}

/** A yes needs no further call where the worker had finished, or the mission's plan was made. */
export function afterLoanRuling(assignment: Assignment, { lends, text }: LoanRuling): Partial<Assignment> {
  const { report, answers, stage, paths, leaves } = assignment;
  if (!report?.loan) return {};
  const { paths: asked, finished = false } = report.loan;
  const ruled = (answer: string): Partial<Assignment> => ({
    answers: [...answers, { question: report.reason ?? '', answer, loan: { paths: asked, refused: lends === false } }],
    resuming: stage === 'work',
  });
  if (lends)
    return {
      ...ruled(LENT),
      paths: [...new Set([...paths, ...asked])],
      ...(stage === 'work' ? { skipWork: finished } : finished && !leaves && { stage: 'work' }),
    };
  const answer =
    lends === false
      ? `${text?.trim() || 'No.'}\n(They are not lent. Undo any change in them, and do without.)`
      : `${text}\n(If these words allow a change there, name the path in \`needs\` again, and it is lent. If not, undo it.)`;
  return { ...ruled(answer), skipWork: false, ...(stage === 'plan' && { leaves: undefined }) };
}

/**
 * What a person's last word on a peer's path means, when a worker names that path again. Words that are neither yes nor
 * no are the worker's to read only where a reviewer judges that reading. Otherwise they are `unclear`.
 */
export function rulingOn(
  answers: Assignment['answers'],
  move: Move,
  isReviewed: boolean,
): { is: 'lent' | 'refused' | 'unclear'; words: string } | undefined {
  const dispute = disputeOver(move);
  const ruled = answers.findLast(({ question, loan }) =>
    loan ? matchesAny(loan.paths, move.path) : question === dispute,
  );
  if (!ruled) return undefined;
  const { answer, loan } = ruled;
  // The last line is Troupe's advice to the worker.
  const words = answer.replace(/\n\(.*\)$/, '');
  if (loan?.refused ?? isRejection(answer)) return { is: 'refused', words };
  const isYes = loan ? answer === LENT : isApproval(answer);
  return { is: isYes || isConsent(words) || isReviewed ? 'lent' : 'unclear', words };
}

export function recordLoan(plan: Plan, assignment: Assignment, { lends }: LoanRuling): Effect[] {
  const paths = assignment.report?.loan?.paths;
  return lends && paths ? recordClaim(plan, assignment, paths) : [];
}

/** The leader's question about a move goes with the wait of the task that it was asked for. */
export function dropDispute({ report }: Assignment): Effect[] {
  const id = disputeIn(report?.reason ?? '');
  return id ? [settle(id)] : [];
}
