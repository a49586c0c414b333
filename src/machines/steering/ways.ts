// Every way to free what waits for a person: the command that the terminal offers, and the dashboard's button for it.
import type { Hold } from '../events.js';

/** A run's own wait, its goal's, a task's, or a question that a member or the leader has put. */
export type Waiter = 'run' | 'goal' | 'task' | 'member';

export interface Way {
  /** Its first word is its verb. In the tables, NAME is the run, the task or the question. */
  command: string;
  purpose: string;
  /** Absent where the page shows what the command prints, or cannot do it. */
  button?: Button;
}

export interface Button {
  label: string;
  /** The last two lead to the view of that name. */
  does: 'approve' | 'reject' | 'answer' | 'retry' | 'resume' | 'cancel' | 'amend' | 'handback' | 'review' | 'deliver';
  /** As the flag `--done`. */
  done?: boolean;
  /** The label of a field for the words that go with it. */
  asks?: string;
  optional?: boolean;
  /** What cannot be undone about it. Where words are optional, that is only so without them. */
  confirm?: string;
}

const way = (command: string, purpose: string, button?: Button): Way => ({ command, purpose, button });
const optionally = (asks: string): Pick<Button, 'asks' | 'optional'> => ({ asks, optional: true });

const APPROVE: Button = { label: 'Approve', does: 'approve' };
const DECLINE: Button = { label: 'Reject', does: 'reject', ...optionally('Why (optional)') };
const REJECT: Button = { ...DECLINE, asks: 'What to change (empty: give it up)', confirm: 'The task then fails.' };
const DROP: Button = { label: 'Drop it', does: 'reject', confirm: 'Nothing more of it will run.' };
const ANSWER: Button = { label: 'Answer', does: 'answer', asks: 'Your answer' };
const RAISE: Button = { label: 'Raise budget', does: 'resume', asks: 'The new budget, such as 800k or 10usd' };
const RESUME: Button = { label: 'Resume', does: 'resume' };
const RETRY: Button = { label: 'Retry', does: 'retry' };

export const AMEND: Button = { label: 'Amend', does: 'amend', asks: 'What to do differently' };
export const CANCEL: Button = { label: 'Cancel run', does: 'cancel', confirm: 'Accepted work is kept.' };

/** A wait takes only the verbs that are listed for it. The likeliest is first. */
export const WAYS: Record<Waiter, Partial<Record<Hold, Way[]>>> = {
  run: {
    baseline: [
      way('approve --narrow COMMAND', 'use a narrower check for this run', {
        ...APPROVE,
        label: 'Narrow it',
        asks: 'A narrower command',
      }),
      way('approve --narrow COMMAND --junit FILE', 'count only newly failing tests, from the report that it writes'),
      way('approve', 'require it only at integration', { ...APPROVE, label: 'Require it only at integration' }),
      way('reject', 'drop the run, to mend them first', DROP),
    ],
    approval: [way('approve --run NAME', 'run it', APPROVE), way('reject --run NAME', 'drop it', DROP)],
  },
  goal: {
    approval: [
      way('approve --run NAME', 'run it', APPROVE),
      way('answer --run NAME TEXT', 'say what to change', { ...ANSWER, label: 'Change it', asks: 'What to change' }),
      way('reject --run NAME', 'drop it', DROP),
    ],
    answer: [way('answer --run NAME TEXT', 'answer it', ANSWER), way('reject --run NAME', 'drop it', DROP)],
    budget: [
      way('resume NAME --budget AMOUNT', 'go on with a larger budget', RAISE),
      way('reject --run NAME', 'drop it', DROP),
    ],
  },
  task: {
    approval: [
      way('approve NAME', 'accept it', APPROVE),
      way('reject NAME', 'fail it; add --reason TEXT to have it repaired', REJECT),
    ],
    answer: [way('answer --task NAME TEXT', 'answer its question', ANSWER), way('reject NAME', 'fail it', REJECT)],
    loan: [
      way('approve NAME', 'lend the paths for this task', { ...APPROVE, label: 'Lend them' }),
      way('reject NAME', 'have it do without; add --reason TEXT to say how', {
        ...DECLINE,
        asks: 'What to do instead (optional)',
      }),
      way('answer --task NAME TEXT', 'say in your own words what it may change', ANSWER),
    ],
    repeat: [
      way('retry NAME', 'repeat the side effect', {
        ...RETRY,
        label: 'Repeat it',
        confirm: 'It may then have happened twice.',
      }),
      way('approve --done NAME', 'it did happen: only check it', { ...APPROVE, label: 'It did happen', done: true }),
      way('reject NAME', 'fail it', { label: 'Reject', does: 'reject', confirm: 'The task then fails.' }),
    ],
    budget: [way('resume --budget AMOUNT', 'go on with a larger budget', RAISE)],
    handback: [
      way('handback NAME', 'give it back to an agent', {
        label: 'Hand it back',
        does: 'handback',
        ...optionally('A note for the agent (optional)'),
      }),
      way('handback --done NAME', 'it is finished: check and review it', {
        label: 'It is finished',
        does: 'handback',
        done: true,
        confirm: 'The files in your folder are checked and reviewed as they are.',
      }),
    ],
    day: [way('resume', 'go on, once you have raised budget.per_day in troupe.yaml', RESUME)],
    provider: [way('resume', 'try the provider again now', RESUME)],
  },
  member: {
    approval: [way('approve NAME', 'move the boundary', APPROVE), way('reject NAME', 'leave it where it is', DECLINE)],
    answer: [way('answer --question NAME "..."', 'answer it', ANSWER)],
  },
};

const AFTER = {
  interruption: [way('resume NAME', 'go on', RESUME)],
  halt: [
    way('resume', 'go on, once the cause is gone', RESUME),
    way('retry', 'start what is unfinished afresh, from its files', { ...RETRY, label: 'Start afresh' }),
  ],
  redBase: [
    way('resume NAME', 'once it is mended: check again, and go on with this plan', { ...RESUME, label: 'Check again' }),
  ],
  failedPlanning: [
    way('resume NAME', "plan again; if you have changed the agent's settings, give the goal anew instead", {
      ...RESUME,
      label: 'Plan again',
    }),
  ],
  failedTask: [
    way('retry NAME', 'try again; add --from REF for a fix of your own', RETRY),
    way('logs NAME', 'see its output'),
  ],
  failedItems: [way('retry --run NAME', 'do the items that are missing', RETRY)],
  failedWhole: [way('resume NAME', 'check the whole again', { ...RESUME, label: 'Check again' })],
  cancellation: [way('retry', 'take up what was cancelled', RETRY)],
  acceptance: [
    way('apply', 'bring the result to your branch'),
    way('pr', 'or open a pull request with it', { label: 'Deliver', does: 'deliver' }),
  ],
  forgeQuestion: [
    way('approve --run NAME', 'allow it', APPROVE),
    way('reject --run NAME', 'refuse it', { label: 'Refuse', does: 'reject', confirm: 'Troupe will not do it.' }),
  ],
  forgeTrouble: [way('pr', 'try again, once that is mended', { label: 'See the pull request', does: 'deliver' })],
  amendable: [way('amend TEXT', 'say what to do differently', AMEND)],
  cancellable: [way('cancel', 'stop the run', CANCEL)],
  reviewable: [way('diff', 'see the change', { label: 'Review', does: 'review' })],
};

/** What is no wait of a task's or a run's machine, and still does not get on without a person. */
export type Stop = keyof typeof AFTER;
export const WAYS_AFTER: Record<Stop, Way[]> = AFTER;
