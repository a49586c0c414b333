import { printableLine } from '../../common/printable.js';
import { commandsFor } from '../../machines/steering/waits.js';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { MemberReport } from '../../team/reading.js';
import type { Answer } from '../../team/talk/ask.js';
import { couldNotAnswer } from '../../views/said.js';
import { EXIT } from '../command.js';

const MOST_LISTED = 5;

export function describeQuestions(questions: readonly OpenQuestion[], program: string): string {
  const describe = ({ id, asker, text, move }: OpenQuestion): string => {
    const commands = commandsFor('member', { waitsFor: move ? 'approval' : 'answer' }, id);
    return [`${asker} asks: ${text}`, ...commands.map(([command]) => `${program} ${command}`)].join('\n  ');
  };
  return questions.map(describe).join('\n\n');
}

/** A line for each thing that a member does or waits for. Unless `inFull`, only for what it has begun, and for a few of those. */
export function describeDoing({ name, doing }: MemberReport, inFull: boolean): string {
  const begun = inFull ? doing : doing.filter(({ state }) => state !== 'pending');
  const shown = inFull ? begun : begun.slice(0, MOST_LISTED);
  if (shown.length === 0) return '';
  const lines = shown.map(({ task, run, text }) =>
    printableLine(task === undefined ? text : `${task} in ${run}: ${text}`),
  );
  const more =
    shown.length < begun.length ? [`and ${begun.length - shown.length} more; name the member to see all`] : [];
  return [`\n${printableLine(name)}:`, ...lines, ...more].join('\n  ');
}

export function describeAnswer({ from, status, text, question = '' }: Answer, program: string): string {
  if (status === 'waiting') return describeQuestions([{ id: question, asker: from, text }], program);
  return status === 'failed' ? couldNotAnswer(from, text) : text;
}

export function exitCodeOfAnswer({ status }: Answer): number {
  return status === 'answered' ? EXIT.done : EXIT[status];
}
