// What a person may do about a task or a run, as it stands.
import type { OpenQuestion } from '../../../machines/talk/questions.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import type { Choice } from '../widgets/controls.js';
import { hasEnded } from '../words.js';

/** Whether a person must step in. A delegated request is blocked by a gap of its own, and not by another task. */
export function hasGivenUp({ mode }: RunHead, { state, mission }: TaskRow): boolean {
  return mission === undefined && (state === 'failed' || (state === 'blocked' && mode?.name === 'delegate'));
}

export function taskChoices(head: RunHead, row: TaskRow): Choice[] {
  const { run } = head;
  const { id: task, state, waitsFor, mission } = row;
  const retry: Choice = { label: 'Retry', act: () => ({ act: 'retry', run, task }) };
  if (hasGivenUp(head, row) || (state === 'cancelled' && mission === undefined)) return [retry];
  if (state !== 'waiting') return [];
  if (waitsFor === 'budget') return [moreBudget(run)];
  if (waitsFor === 'answer') return [answer(run, task), reject(run, task)];
  if (waitsFor !== 'repeat') return [approve(run, task), reject(run, task)];
  return [
    { label: 'It did happen', primary: true, act: () => ({ act: 'approve', run, task, done: true }) },
    { ...retry, label: 'Repeat it', confirm: 'It may then have happened twice.' },
    reject(run, task),
  ];
}

/** What the run as a whole waits for: its goal's hold, while that waits, and else its own. */
export function holdOf(run: RunHead): Pick<RunHead, 'waitsFor' | 'reason'> {
  if (run.goal?.state === 'waiting') return run.goal;
  return run.status === 'waiting' ? run : {};
}

export function runChoices(head: RunHead): Choice[] {
  const { run, status } = head;
  const { waitsFor } = holdOf(head);
  const resume: Choice = { label: 'Resume', primary: true, act: () => ({ act: 'resume', run }) };
  if (status === 'interrupted') return [resume];
  if (waitsFor === undefined) return [];
  if (waitsFor === 'branch' || waitsFor === 'provider') return [resume];
  if (waitsFor === 'budget') return [moreBudget(run)];
  if (waitsFor === 'answer') return [answer(run)];
  // A map's plan cannot be changed, so its rejection takes no reason.
  if (head.mode?.name === 'map') return [approve(run), { ...reject(run), asks: undefined }];
  if (waitsFor !== 'baseline') return [approve(run), reject(run)];
  return [
    { ...approve(run), label: 'Require it only at integration' },
    { label: 'Narrow it', asks: 'A narrower command', act: (narrow) => ({ act: 'approve', run, narrow }) },
  ];
}

export function questionChoices({ id: question, move }: OpenQuestion): Choice[] {
  const settle =
    (approve: boolean): Choice['act'] =>
    (text) => ({ act: 'settle', question, approve, text });
  if (!move) return [{ label: 'Answer', primary: true, asks: 'Your answer', act: settle(false) }];
  return [
    { label: 'Approve', primary: true, act: settle(true) },
    { label: 'Reject', asks: 'Why (optional)', optional: true, act: settle(false) },
  ];
}

export function cancelChoices(run: RunHead, task?: TaskRow): Choice[] {
  if (hasEnded(task?.state ?? run.status) || task?.mission !== undefined) return [];
  const [label, confirm] = task ? ['Cancel task', 'Its files are kept.'] : ['Cancel run', 'Accepted work is kept.'];
  return [{ label, confirm, act: () => ({ act: 'cancel', run: run.run, task: task?.id }) }];
}

function approve(run: string, task?: string): Choice {
  return { label: 'Approve', primary: true, act: () => ({ act: 'approve', run, task }) };
}

function reject(run: string, task?: string): Choice {
  const asks = 'What to change (empty: give it up)';
  return { label: 'Reject', asks, optional: true, act: (reason) => ({ act: 'reject', run, task, reason }) };
}

function answer(run: string, task?: string): Choice {
  return {
    label: 'Answer',
    primary: true,
    asks: 'Your answer',
    act: (text = '') => ({ act: 'answer', run, task, text }),
  };
}

function moreBudget(run: string): Choice {
  const asks = 'The new budget, such as 800k or 10usd';
  return { label: 'Raise budget', primary: true, asks, act: (budget) => ({ act: 'resume', run, budget }) };
}
