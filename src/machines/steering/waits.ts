// What may wait for a person: how it is told from what takes its place, and the commands that free it.
import { type Effect, envelopeOf } from '../../actors/effects.js';
import { TroupeError } from '../../common/errors.js';
import { shellWord } from '../../common/shell-word.js';
import { digest } from '../../common/slug.js';
import type { Hold } from '../events.js';
import { replyTo, threadOf } from '../talk/letter.js';
import type { Act } from './act.js';
import { type Stop, WAYS, WAYS_AFTER, type Waiter, type Way } from './ways.js';

export interface Wait {
  waitsFor?: Hold;
  /** Absent where nothing is judged, as with a budget, and from what format 1 left waiting. */
  waitId?: string;
}

export type Step = [command: string, purpose: string];

const OUTDATED =
  'What this was for has been decided or replaced, so it has no effect. `troupe status` shows what waits now.';

/** The ways that free a wait, with their commands filled in. */
export function waysFor(waiter: Waiter, { waitsFor, waitId }: Wait, name: string): Way[] {
  return filledIn((waitsFor && WAYS[waiter][waitsFor]) ?? [], name, waitId);
}

export function waysAfter(stop: Stop, name: string, waitId?: string): Way[] {
  return filledIn(WAYS_AFTER[stop], name, waitId);
}

export function commandsFor(waiter: Waiter, wait: Wait, name: string): Step[] {
  return stepsOf(waysFor(waiter, wait, name));
}

export function stepsOf(ways: readonly Way[]): Step[] {
  return ways.map(({ command, purpose }) => [command, purpose]);
}

function filledIn(ways: readonly Way[], name: string, waitId: string | undefined): Way[] {
  const flag = waitId ? ` --wait-id ${waitId}` : '';
  return ways.map(({ command, ...way }) => ({
    ...way,
    // A name that looks like a flag must come last, after `--`.
    command:
      name.startsWith('-') && command.endsWith('NAME')
        ? command.replace(' NAME', () => `${flag} -- ${shellWord(name)}`)
        : command.replace('NAME', () => shellWord(name)) + flag,
  }));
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
