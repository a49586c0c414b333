import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { Answer } from '../../team/talk/ask.js';
import { EXIT } from '../command.js';

export function describeQuestions(questions: readonly OpenQuestion[], program: string): string {
  const describe = ({ id, asker, text, move }: OpenQuestion): string => {
    const commands = move ? [`${program} approve ${id}`, `${program} reject ${id}`] : [answerCommand(program, id)];
    return [`${asker} asks: ${text}`, ...commands].join('\n  ');
  };
  return questions.map(describe).join('\n\n');
}

export function describeAnswer({ from, status, text, question = '' }: Answer, program: string): string {
  if (status === 'waiting') return `${from} asks: ${text}\n  ${answerCommand(program, question)}`;
  return status === 'failed' ? `${from} could not answer. ${text}` : text;
}

export function exitCodeOfAnswer({ status }: Answer): number {
  return status === 'answered' ? EXIT.done : EXIT[status];
}

function answerCommand(program: string, id: string): string {
  return `${program} answer --question ${id} "..."`;
}
