import type { Sent } from '../../team/talk/send.js';
import { outcomesOf } from '../../views/said.js';
import { describeAnswer } from './talk.js';

export function describeSent(sent: Sent, program: string): string {
  const { member, reply, interrupted = [] } = sent;
  return [
    `Sent to ${member}.`,
    ...(reply ? [describeAnswer(reply, program)] : []),
    ...outcomesOf(sent).map(({ text, run, task }) =>
      run && task === undefined ? `${text} \`${program} status ${run}\` shows it.` : text,
    ),
    ...interrupted.map((run) => `No host is at work on that run. \`${program} resume ${run}\` goes on.`),
  ].join('\n');
}
