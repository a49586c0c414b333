import type { CommandDefinition } from '../command.js';
import { goOn, runOption } from '../going-on.js';

export const answer: CommandDefinition = {
  usage: 'answer <text...>',
  summary: 'answer the question that is waiting, and go on',
  options: { ...runOption, '--task <id>': 'whose question, where several wait' },
  example: 'troupe answer "Leave archived invoices out."',
  run: (invocation) =>
    goOn(invocation, (team, options) =>
      team.answer(invocation.args.join(' '), { ...options, task: invocation.text('task') }),
    ),
};
