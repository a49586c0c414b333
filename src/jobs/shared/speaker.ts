import { randomUUID } from 'node:crypto';
import prettyMs from 'pretty-ms';
import { announcement } from '../../actors/effects.js';
import { type Address, memberAddress } from '../../bus/subjects.js';
import { digest } from '../../common/slug.js';
import { timeLimit } from '../../common/timer.js';
import { chainFrom, circleThrough, describeCircle, questionOn } from '../../machines/talk/circle.js';
import { AWAITED, type Letter, type Proposed, type Reply, type Serves } from '../../machines/talk/letter.js';
import { putToPerson } from '../../machines/talk/questions.js';
import { requireMember } from '../../session/known-member.js';
import { firstIn, replyIn } from '../../store/listen.js';
import { Waits } from '../../store/thinking.js';
import type { Runtime } from './runtime.js';

export interface SpeakerFacts {
  address: Address;
  /** The member that speaks, or whose leaf does. */
  member: string;
  /** The same when a crash makes the call run again. */
  id: string;
  /** The letter that it is thinking about. Its other letters wait meanwhile. */
  letter?: Pick<Letter, 'thread' | 'hops' | 'via' | 'fromOutside'>;
  serves?: Serves;
  signal: AbortSignal;
}

export const PATIENCE_MS = 10 * 60_000;

/** Sends one agent's mail during one call. All that it says goes straight to the other's inbox. */
export class Speaker {
  private readonly said = new Map<string, number>();

  constructor(
    readonly runtime: Runtime,
    readonly facts: SpeakerFacts,
  ) {}

  async message(peer: string, text: string): Promise<void> {
    const { address: from, id, letter, serves } = this.facts;
    const to = await this.inboxOf(peer);
    const thread = letter && !letter.thread.startsWith(AWAITED) ? letter.thread : `talk-${digest(`${id} ${peer}`)}`;
    const event = { type: 'message', text, hops: this.nextHop(peer), serves, fromOutside: letter?.fromOutside };
    await this.runtime.session.sender.send(to, event, { from, thread, id: digest(`${id} ${peer} ${text}`, 32) });
  }

  /** With a move or a loan it is a proposal. Throws if no reply can come, or none comes in time. */
  async ask(peer: string, text: string, proposed?: Proposed): Promise<Reply> {
    const to = await this.inboxOf(peer);
    const { address: from, member, letter, serves, signal } = this.facts;
    const id = await this.lastingId(peer, text);
    const via = letter && !proposed ? chainFrom(member, letter) : undefined;
    const { bus, sender } = this.runtime.session;
    return this.waitingFor(peer, async () => {
      const thread = `${AWAITED}${id ?? randomUUID()}`;
      const range = { filter: bus.subjects.inbox(from), from: id ? 1 : (await bus.end('mail')) + 1 };
      const event = {
        type: proposed ? 'proposal' : 'question',
        text,
        ...proposed,
        hops: this.nextHop(peer),
        via,
        serves,
        fromOutside: letter?.fromOutside,
      };
      await sender.send(to, event, { from, thread, id });
      const impatience = new AbortController();
      const silence = new Error(`${peer} has not answered in ${prettyMs(PATIENCE_MS)}. Go on without its answer.`);
      const callOff = timeLimit(PATIENCE_MS, () => impatience.abort(silence));
      const until = AbortSignal.any([signal, impatience.signal]);
      return firstIn(bus, 'mail', range, until, (envelope) => replyIn(envelope, thread)).finally(callOff);
    });
  }

  /** For a remote member, who must not be asked twice: a call that runs again gets the answer to its earlier question. */
  private async lastingId(peer: string, text: string): Promise<string | undefined> {
    if (!(await this.runtime.roster.get(peer))?.isRemote) return undefined;
    const { address, id } = this.facts;
    return digest(JSON.stringify([address, id, peer, text, this.said.get(peer)]), 32);
  }

  private async waitingFor<T>(peer: string, wait: () => Promise<T>): Promise<T> {
    const { member, address, letter } = this.facts;
    if (!letter) return wait();
    const { bus, sender, notify } = this.runtime.session;
    const waits = new Waits(bus.store);
    try {
      const everyone = await waits.begin(member, peer);
      const circle = circleThrough(member, everyone.set(member, [peer]));
      if (!circle) return await wait();
      await sender.perform(
        { address },
        announcement({ type: 'circle.found', members: circle }),
        putToPerson(questionOn(circle)),
      );
      notify(`Members would wait in a circle: ${describeCircle(circle)}. ${member} goes on without an answer.`);
      throw new Error(
        `That would close a circle: ${describeCircle(circle)}. Nothing was sent. Answer with what you know, or ask a person.`,
      );
    } finally {
      await waits.end(member, peer);
    }
  }

  /** Each further word to the same peer lengthens the thread, so that one call cannot go on for ever either. */
  private nextHop(peer: string): number {
    const before = this.said.get(peer) ?? 0;
    this.said.set(peer, before + 1);
    return (this.facts.letter?.hops ?? -1) + 1 + before;
  }

  private async inboxOf(peer: string): Promise<{ address: Address }> {
    if (peer === 'leader' || peer === 'user')
      throw new Error(`${peer} is no peer. Use ask_person for a person's word, and propose_boundary for a boundary.`);
    await requireMember(this.runtime.session, peer);
    if (memberAddress(peer) === this.facts.address) throw new Error(`You are ${peer}. Use recall or remember.`);
    return { address: memberAddress(peer) };
  }
}
