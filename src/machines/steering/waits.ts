// What may wait for a person: how it is told from what takes its place, and the commands that free it.
import { type Effect, envelopeOf } from '../../actors/effects.js';
import { TroupeError } from '../../common/errors.js';
import { shellWord } from '../../common/shell-word.js';
import { digest } from '../../common/slug.js';
import type { Hold } from '../events.js';
import { replyTo, threadOf } from '../talk/letter.js';
import type { Act } from './act.js';

/** A run's own wait, its goal's, a task's, or a question that a member or the leader has put. */
export type Waiter = 'run' | 'goal' | 'task' | 'member';

export interface Wait {
  waitsFor?: Hold;
  /** Absent where nothing is judged, as with a budget, and from what format 1 left waiting. */
  waitId?: string;
}

export type Step = [command: string, purpose: string];

/** A command's first word is a verb that the wait takes. NAME is the run, the task or the question. */
const COMMANDS: Record<Waiter, Partial<Record<Hold, Step[]>>> = {
  run: {
    baseline: [
      ['approve --narrow COMMAND', 'use a narrower check for this run'],
      ['approve --narrow COMMAND --junit FILE', 'count only newly failing tests, from the report that it writes'],
      ['approve', 'require it only at integration'],
      ['reject', 'drop the run, to mend them first'],
    ],
    approval: [
      ['approve --run NAME', 'run it'],
      ['reject --run NAME', 'drop it'],
    ],
  },
  goal: {
    approval: [
      ['approve --run NAME', 'run it'],
      ['answer --run NAME TEXT', 'say what to change'],
      ['reject --run NAME', 'drop it'],
    ],
    answer: [
      ['answer --run NAME TEXT', 'answer it'],
      ['reject --run NAME', 'drop it'],
    ],
    budget: [
      ['resume NAME --budget AMOUNT', 'go on with a larger budget'],
      ['reject --run NAME', 'drop it'],
    ],
  },
  task: {
    approval: [
      ['approve NAME', 'accept it'],
      ['reject NAME', 'fail it; add --reason TEXT to have it repaired'],
    ],
    answer: [
      ['answer --task NAME TEXT', 'answer its question'],
      ['reject NAME', 'fail it'],
    ],
    loan: [
      ['approve NAME', 'lend the paths for this task'],
      ['reject NAME', 'have it do without; add --reason TEXT to say how'],
      ['answer --task NAME TEXT', 'say in your own words what it may change'],
    ],
    repeat: [
      ['retry NAME', 'repeat the side effect'],
      ['approve --done NAME', 'it did happen: only check it'],
      ['reject NAME', 'fail it'],
    ],
    budget: [['resume --budget AMOUNT', 'go on with a larger budget']],
    handback: [
      ['handback NAME', 'give it back to an agent'],
      ['handback --done NAME', 'it is finished: check and review it'],
    ],
    day: [['resume', 'go on, once you have raised budget.per_day in troupe.yaml']],
    provider: [['resume', 'try the provider again now']],
  },
  member: {
    approval: [
      ['approve NAME', 'move the boundary'],
      ['reject NAME', 'leave it where it is'],
    ],
    answer: [['answer --question NAME "..."', 'answer it']],
  },
};

const OUTDATED =
  'What this was for has been decided or replaced, so it has no effect. `troupe status` shows what waits now.';

export function commandsFor(waiter: Waiter, { waitsFor, waitId }: Wait, name: string): Step[] {
  const flag = waitId ? ` --wait-id ${waitId}` : '';
  return ((waitsFor && COMMANDS[waiter][waitsFor]) ?? []).map(([command, purpose]) => [
    // A name that looks like a flag must come last, after `--`.
    name.startsWith('-') && command.endsWith('NAME')
      ? command.replace(' NAME', () => `${flag} -- ${shellWord(name)}`)
      : command.replace('NAME', () => shellWord(name)) + flag,
    purpose,
  ]);
}

/** A command that names no run would act on the latest. */
export function naming(run: string, command: string): string {
  if (command.includes(run) || command === 'host') return command;
  return command.replace(
    /^\S+/,
    (verb) => `${verb} ${['apply', 'pr', 'resume', 'status'].includes(verb) ? '' : '--run '}${run}`,
  );
}

/** Whether an act is one that frees this wait, and names no other. */
export function frees({ verb, waitId }: Pick<Act, 'verb' | 'waitId'>, waiter: Waiter, wait: Wait): boolean {
  const isMeant = waitId === undefined || waitId === wait.waitId;
  return isMeant && commandsFor(waiter, wait, '').some(([command]) => command.startsWith(verb));
}

/** `counts` are those of a machine's that differ from one of its waits to the next. */
export function waitIdOf(plan: string, waiter: Waiter, ...counts: number[]): string {
  return digest([plan, waiter, ...counts].join(' '), 8);
}

/** Mail that names no wait is for whatever is current. */
export function isFor(mail: object, waitId: string | undefined): boolean {
  return !('waitId' in mail) || mail.waitId === undefined || mail.waitId === waitId;
}

/** Whether mail names what its sender saw: a wait, or how many attempts a task had made. */
export function mayBeRefused(mail: object): boolean {
  return !isFor(mail, undefined) || ('attempts' in mail && mail.attempts !== undefined);
}

/** A machine's reply to such mail, once that is over. */
export function refuse(mail: object): Effect[] {
  const envelope = envelopeOf(mail);
  if (!envelope || !mayBeRefused(mail)) return [];
  return [replyTo({ from: envelope.from, thread: threadOf(envelope) }, { status: 'failed', text: OUTDATED })];
}

export function outdated(): TroupeError {
  return new TroupeError('outdated', OUTDATED);
}
