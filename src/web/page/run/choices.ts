// What a person may do about a task or a run, as it stands.
import type { OpenQuestion } from '../../../machines/talk/questions.js';
import { hasGivenUp, holdOf } from '../../../views/needs.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import type { Choice } from '../widgets/controls.js';
import { hasEnded } from '../words.js';

type About = { run: string; task?: string; waitId?: string };

export function taskChoices(head: RunHead, row: TaskRow): Choice[] {
  const { run } = head;
  const { id: task, state, waitsFor, waitId, mission } = row;
  const about = { run, task, waitId };
  const retry: Choice = { label: 'Retry', act: () => ({ act: 'retry', ...about }) };
  if (hasGivenUp(head, row) || (state === 'cancelled' && mission === undefined)) return [retry];
  if (state !== 'waiting' || waitsFor === 'handback') return [];
  if (waitsFor === 'budget') return [moreBudget(run)];
  if (waitsFor === 'answer') return [answer(about), reject(about)];
  if (waitsFor === 'loan')
    return [
      { ...approve(about), label: 'Lend them' },
      { ...reject(about), asks: 'What to do instead (optional)' },
      { ...answer(about), primary: false },
    ];
  if (waitsFor !== 'repeat') return [approve(about), reject(about)];
  return [
    { label: 'It did happen', primary: true, act: () => ({ act: 'approve', ...about, done: true }) },
    { ...retry, label: 'Repeat it', confirm: 'It may then have happened twice.' },
    reject(about),
  ];
}

export function runChoices(head: RunHead): Choice[] {
  const { run, status } = head;
  const { waitsFor, waitId } = holdOf(head);
  const about = { run, waitId };
  const resume: Choice = { label: 'Resume', primary: true, act: () => ({ act: 'resume', run }) };
  if (status === 'interrupted') return [resume];
  if (waitsFor === undefined) return [];
  if (waitsFor === 'branch' || waitsFor === 'provider') return [resume];
  if (waitsFor === 'budget') return [moreBudget(run)];
  if (waitsFor === 'answer') return [answer(about)];
  // A map's plan cannot be changed, so its rejection takes no reason.
  if (head.mode?.name === 'map') return [approve(about), { ...reject(about), asks: undefined }];
  if (waitsFor !== 'baseline') return [approve(about), reject(about)];
  return [
    { ...approve(about), label: 'Require it only at integration' },
    { label: 'Narrow it', asks: 'A narrower command', act: (narrow) => ({ act: 'approve', ...about, narrow }) },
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

function approve(about: About): Choice {
  return { label: 'Approve', primary: true, act: () => ({ act: 'approve', ...about }) };
}

function reject(about: About): Choice {
  const asks = 'What to change (empty: give it up)';
  return { label: 'Reject', asks, optional: true, act: (reason) => ({ act: 'reject', ...about, reason }) };
}

function answer(about: About): Choice {
  return {
    label: 'Answer',
    primary: true,
    asks: 'Your answer',
    act: (text = '') => ({ act: 'answer', ...about, text }),
  };
}

function moreBudget(run: string): Choice {
  const asks = 'The new budget, such as 800k or 10usd';
  return { label: 'Raise budget', primary: true, asks, act: (budget) => ({ act: 'resume', run, budget }) };
}
