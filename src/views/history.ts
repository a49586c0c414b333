import type { Envelope } from '../bus/envelope.js';
import { nameOf } from '../bus/subjects.js';
import { ADMISSION, parsePart, QUEUE } from '../machines/plan.js';

/** One thing that a timeline shows. */
export type Moment = { at: string } & (
  | { kind: 'woke' | 'slept'; member: string }
  | { kind: 'leaf'; member: string; leaf: string; task: string; attempt: number; outcome?: string }
  | { kind: 'mail'; from: string; to: string; type: string; gist: string }
);
export type MailMoment = Extract<Moment, { kind: 'mail' }>;

/** Undefined for an event that is another run's, or that no timeline shows. A leaf with an `outcome` has ended. */
export function momentOfEvent(event: Envelope, run: string): Moment | undefined {
  const { type, at, from, body } = event;
  if (type === 'reply') return momentOfMail(event);
  if ((type === 'member.woke' || type === 'member.slept') && isTeammate(from))
    return { at, kind: type === 'member.woke' ? 'woke' : 'slept', member: nameOf(from) };
  if ((type !== 'leaf.spawned' && type !== 'leaf.terminated') || body.run !== run) return undefined;
  const outcome = type === 'leaf.terminated' ? String(body.outcome) : undefined;
  const [member, leaf, task] = [String(body.owner), String(body.leaf), String(body.task)];
  return { at, kind: 'leaf', member, leaf, task, attempt: Number(body.attempt), outcome };
}

/** Undefined unless it passes between two of the leader, the members and a person. With `run`, other runs' is left out. */
export function momentOfMail(mail: Envelope, run?: string): MailMoment | undefined {
  const { type, at, from, to, part } = mail;
  if (from === to || !isTeammate(from) || !isTeammate(to)) return undefined;
  const plan = part === undefined ? undefined : parsePart(part)?.plan;
  if (run !== undefined && plan !== undefined && !plan.startsWith(run)) return undefined;
  return { at, kind: 'mail', from: nameOf(from), to: nameOf(to), type, gist: gistOf(mail) };
}

/** All that a message says in words. */
export function gistOf({ body }: Envelope): string {
  const parts = [body.task, body.state ?? body.outcome, body.reason ?? body.text ?? Object(body.steer).text];
  return parts.filter((part) => typeof part === 'string').join(': ');
}

function isTeammate(address: string): boolean {
  return address !== ADMISSION && address !== QUEUE && !address.startsWith('leaf.');
}
