// A caller's question to a member, and the reply as a task.
import { TaskState } from '@a2a-js/sdk';
import { MAIL_RETENTION_MS } from '../actors/router/upkeep.js';
import { type Address, memberAddress } from '../bus/subjects.js';
import { CALLER } from '../machines/talk/letter.js';
import { followMail, replyIn } from '../store/listen.js';
import { followSetAside } from '../store/set-aside.js';
import type { Hosting } from '../team/hosting.js';
import { adoptLimits } from '../team/limits.js';
import type { Call } from './calls.js';
import { artifact, hasEnded, type Source, type Standing } from './task.js';

/**
 * A caller writes as a leaf, the sender with the least say: a member weighs its words as an agent's, keeps none of them
 * as a person's, and lifts no pause for them. A leaf's inbox is stored, and wakes nobody.
 */
function askerOf({ id }: Call): Address {
  return CALLER + id;
}

/** It is safe to repeat, since a member never takes the same id twice. */
export async function putQuestion(hosting: Hosting, call: Call, member: string): Promise<void> {
  const { id, first } = call;
  await adoptLimits(hosting);
  const question = { type: 'question', text: first.text, ...call.chain, fromOutside: true };
  await hosting.session.sender.send({ address: memberAddress(member) }, question, {
    id,
    thread: id,
    from: askerOf(call),
  });
}

export function followQuestion({ session: { bus } }: Hosting, call: Call, onChange: () => void): Source {
  const { id, member } = call;
  let standing: Standing = { state: TaskState.TASK_STATE_WORKING, text: `${member} has the question.`, at: call.at };
  const become = (next: Standing): void => {
    if (!hasEnded(standing)) standing = next;
    onChange();
  };
  const failed = (text: string, at: string): Standing => ({ state: TaskState.TASK_STATE_FAILED, text, at });
  const tails = [
    followMail(bus, { filter: bus.subjects.inbox(askerOf(call)) }, (envelope) => {
      const [reply, { at }] = [replyIn(envelope, id), envelope];
      if (!reply) return;
      const { status, text } = reply;
      if (status === 'waiting') {
        // The answer would be kept as a person's word, so the caller has none to give.
        const waits = `${member} has asked a person of its team, and replies once they have answered: ${text}`;
        become({ state: TaskState.TASK_STATE_WORKING, text: waits, at });
      } else if (status) become(failed(text, at));
      else {
        const artifacts = async () => [artifact('answer', `The reply of ${member}.`, text)];
        become({ state: TaskState.TASK_STATE_COMPLETED, at, artifacts });
      }
    }),
    followSetAside(bus, ({ excerpt, reason, at }) => {
      if (excerpt?.includes(`"from":"${askerOf(call)}"`))
        become(failed(`${member} cannot take a question: ${reason}.`, at));
    }),
  ];
  return {
    async read() {
      await Promise.all(tails.map(({ caughtUp }) => caughtUp));
      const isLost = !hasEnded(standing) && bus.clock.now() - Date.parse(standing.at) > MAIL_RETENTION_MS;
      return isLost ? failed('The question is older than the mail that the team keeps. Ask again.', call.at) : standing;
    },
    stop() {
      for (const tail of tails) tail.stop();
    },
  };
}
