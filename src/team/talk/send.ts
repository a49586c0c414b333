// A person's message to a member, from the sending to what came of it.

import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { listHalts } from '../../actors/halts.js';
import { memberAddress } from '../../bus/subjects.js';
import type { Budget } from '../../contract/model.js';
import { TAKEN, type Taken, takenSchema } from '../../machines/talk/taken.js';
import type { Session } from '../../session/session.js';
import { envelopeIn } from '../../store/journal.js';
import { memberState } from '../../store/machine-state.js';
import { BUILT_IN_MEMBER } from '../../store/roster.js';
import type { Members } from '../members.js';
import { runStatus } from '../reading.js';
import { type Answer, repliesOn } from './ask.js';

export interface Sent extends Partial<Taken> {
  member: string;
  reply?: Answer;
  /** Those runs of `steered` whose work no host takes. */
  interrupted?: string[];
}

// Another host may do the thinking, and may be put off or halted without a word on this thread.
const LOOK_EVERY_MS = 100;

/** Resolves once the member has dealt with the message, or has had to put it off. */
export async function sendAndWait(
  session: Session,
  members: Members,
  { member, text, budget }: { member: string; text: string; budget?: Budget },
): Promise<Sent> {
  const { bus } = session;
  const thread = randomUUID();
  const range = { filter: bus.subjects.event(TAKEN), from: (await bus.end('events')) + 1 };
  await members.send(member, { type: 'message', text, budget }, { thread });
  await members.idle();
  if ((await session.roster.get(member))?.machine === BUILT_IN_MEMBER) await untilDealtWith(session, member);
  await members.idle();

  const events = (await bus.scan('events', range)).flatMap((entry) => envelopeIn(entry) ?? []);
  const taken = takenSchema.safeParse(events.findLast((event) => event.thread === thread)?.body).data;
  const runs = await Promise.all(
    [...new Set(taken?.steered.map(({ run }) => run))].map((run) => runStatus(session, run)),
  );
  const interrupted = runs.flatMap(({ run, status }) => (status === 'interrupted' ? run : []));
  const reply = (await repliesOn(session, thread)).at(-1);
  return { ...taken, member, reply, interrupted: interrupted.length > 0 ? interrupted : undefined };
}

async function untilDealtWith({ bus }: Session, member: string): Promise<void> {
  const isHalted = async (): Promise<boolean> =>
    (await listHalts(bus)).some(({ identity }) => identity.address === memberAddress(member) && !identity.part);
  let place: number | undefined;
  while (!(await isHalted())) {
    const state = await memberState({ bus }, member);
    place ??= state?.received ?? 0;
    if (!state || state.dealt >= place || state.isPutOff) return;
    await delay(LOOK_EVERY_MS, undefined, { signal: bus.signal });
  }
}
