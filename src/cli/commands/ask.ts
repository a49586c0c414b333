import type { CommandDefinition } from '../invocation.js';

export const ask: CommandDefinition = {
  usage: 'ask <name> <text...>',
  summary: 'ask a member, and wait for its reply',
  honours: ['agent', 'budget'],
  example: 'troupe ask api "Which routes need no login?"',
  async run(invocation) {
    const { describeAnswer, exitCodeOfAnswer } = await import('../print/talk.js');
    const [name = '', ...words] = invocation.args;
    const { agent, budget } = await invocation.limits();
    return invocation.host(async (team) => {
      const answer = await team.ask(name, words.join(' '), { agent, budget });
      invocation.print(answer, () => describeAnswer(answer, invocation.program));
      // It may have dispatched a leaf, or written to a peer.
      await team.drained();
      return exitCodeOfAnswer(answer);
    });
  },
};
