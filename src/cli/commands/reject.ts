import { LIMIT_FLAGS } from '../command.js';
import { converse } from '../flows/conversation.js';
import { waitOptions } from '../flows/go-on.js';
import { settleQuestion } from '../flows/settle-question.js';
import type { CommandDefinition } from '../invocation.js';

export const reject: CommandDefinition = {
  usage: 'reject [task]',
  summary: 'refuse what waits for approval, and go on',
  options: { ...waitOptions, '--reason <text>': 'what must change; the task then goes back to its owner' },
  honours: LIMIT_FLAGS,
  example: 'troupe reject logo --reason "Use the dark variant."',
  run: async (invocation) =>
    (await settleQuestion(invocation, invocation.args[0], { approve: false, text: invocation.text('reason') })) ??
    converse(invocation, (team, options) =>
      team.reject(invocation.args[0], { ...options, reason: invocation.text('reason') }),
    ),
};
