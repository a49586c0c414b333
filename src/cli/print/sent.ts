import type { Sent } from '../../team/talk/send.js';
import { describeAnswer } from './talk.js';

export function describeSent(sent: Sent, program: string): string {
  const { member, reply, steered = [], dispatched = [], note, interrupted = [] } = sent;
  return [
    `Sent to ${member}.`,
    ...(reply ? [describeAnswer(reply, program)] : []),
    ...steered.map(({ task, text, outcome }) => `${member} told ${task}: ${text}\n  ${outcome}`),
    ...interrupted.map((run) => `No host is at work on that run. \`${program} resume ${run}\` goes on.`),
    ...dispatched.map((run) => `${member} started a leaf for it. \`${program} status ${run}\` shows it.`),
    ...(note ? [`${member} keeps it as the note ${note}.`] : []),
  ].join('\n');
}
