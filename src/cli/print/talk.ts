import { commandsFor } from '../../machines/steering/waits.js';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { Answer } from '../../team/talk/ask.js';
import { EXIT } from '../command.js';

export function describeQuestions(questions: readonly OpenQuestion[], program: string): string {
  const describe = ({ id, asker, text, move }: OpenQuestion): string => {
    const commands = commandsFor('member', { waitsFor: move ? 'approval' : 'answer' }, id);
    return [`${asker} asks: ${text}`, ...commands.map(([command]) => `${program} ${command}`)].join('\n  ');
  };
  return questions.map(describe).join('\n\n');
}

export function describeAnswer({ from, status, text, question = '' }: Answer, program: string): string {
  if (status === 'waiting') return describeQuestions([{ id: question, asker: from, text }], program);
  return status === 'failed' ? `${from} could not answer. ${text}` : text;
}

export function exitCodeOfAnswer({ status }: Answer): number {
  return status === 'answered' ? EXIT.done : EXIT[status];
}
