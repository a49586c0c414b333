import type { Job } from '../../actors/job.js';
import { nameOf } from '../../bus/subjects.js';
import { closesCircle } from '../../machines/talk/circle.js';
import { isAgent, type Letter, replyTo } from '../../machines/talk/letter.js';
import type { ShelveOrder } from '../../machines/talk/thought.js';
import { memberState } from '../../store/machine-state.js';
import { Letters } from '../../store/thinking.js';
import type { Runtime } from '../shared/runtime.js';

/** Stores a letter until its member comes to it. One that its member is itself waiting for is refused at once. */
export async function shelve({ session }: Runtime, { owner, input }: Job<ShelveOrder>): Promise<object> {
  const { n, letter } = input;
  const member = nameOf(owner.address);
  const letters = new Letters(session.bus.store, member);
  const inHand = async (): Promise<Letter | undefined> =>
    letters.get(((await memberState(session, member))?.dealt ?? 0) + 1);
  if (letter.type === 'question' && letter.via?.length && closesCircle(member, await inHand(), letter)) {
    const text = `That would close a circle: ${member} is itself waiting for the answer that led to this question. Answer with what you know, or ask a person.`;
    const { from, thread } = letter;
    const refusal = { status: 'failed', text } as const;
    // `perform` only announces, and an agent reads its inbox.
    if (isAgent(from))
      await session.sender.send({ address: from }, { type: 'reply', ...refusal }, { from: owner.address, thread });
    else await session.sender.perform({ address: owner.address }, replyTo(letter, refusal));
  } else await letters.put(n, letter);
  return {};
}
