import { LIMIT_FLAGS } from '../command.js';
import { converse } from '../flows/conversation.js';
import { waitOptions } from '../flows/go-on.js';
import { settleQuestion } from '../flows/settle-question.js';
import type { CommandDefinition } from '../invocation.js';

export const answer: CommandDefinition = {
  usage: 'answer <text...>',
  summary: 'answer the question that is waiting, or say what to change in a plan, and go on',
  options: {
    ...waitOptions,
    '--task <id>': 'whose question, where several wait',
    '--question <id>': "which of the members' and the leader's questions",
  },
  honours: LIMIT_FLAGS,
  example: 'troupe answer "Leave archived invoices out."',
  run: async (invocation) =>
    (await settleQuestion(invocation, invocation.text('question'), { text: invocation.args.join(' ') })) ??
    converse(invocation, (team, options) =>
      team.answer(invocation.args.join(' '), { ...options, task: invocation.text('task') }),
    ),
};
