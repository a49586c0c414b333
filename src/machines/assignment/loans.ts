// What a person's word on a loan does to the task that asked for it.

import type { Effect } from '../../actors/effects.js';
import type { Plan } from '../plan.js';
import type { AssignmentMail } from '../protocol.js';
import { disputeIn, isPlainNo, isPlainYes } from '../steering/question.js';
import { settle } from '../talk/questions.js';
import type { Assignment } from './context.js';
import { recordClaim } from './effects.js';

/** `lends` is undefined for an answer in words. */
interface LoanRuling {
  lends?: boolean;
  text?: string;
}

export function rulingIn(
  event: Extract<AssignmentMail, { type: 'approve' | 'reject' | 'answer' | 'steer' }>,
): LoanRuling {
  if (event.type === 'approve') return { lends: true };
  if (event.type === 'reject') return { lends: false, text: event.reason };
  if (event.type === 'steer') return { text: event.steer.text };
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
      ...ruled('Yes: they are lent for this task.'),
      paths: [...new Set([...paths, ...asked])],
      ...(stage === 'work' ? { skipWork: finished } : finished && !leaves && { stage: 'work' }),
    };
  const answer =
    lends === false
      ? `${text?.trim() || 'No.'}\n(They are not lent. Undo any change in them, and do without.)`
      : `${text}\n(If these words allow a change there, name the path in \`needs\` again, and it is lent. If not, undo it.)`;
  return { ...ruled(answer), skipWork: false, ...(stage === 'plan' && { leaves: undefined }) };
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
