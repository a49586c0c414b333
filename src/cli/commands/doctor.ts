import type { CommandDefinition } from '../invocation.js';

export const doctor: CommandDefinition = {
  usage: 'doctor',
  summary: 'check the set-up, and say how to mend what is missing; changes nothing',
  options: { '--checks': "also run the project's checks in a worktree; spends no token" },
  honours: ['agent'],
  example: 'troupe doctor --checks',
  async run(invocation) {
    const [{ examine }, { printFindings, tryChecks }] = await Promise.all([
      import('../../setup/doctor.js'),
      import('../flows/try-checks.js'),
    ]);
    const found = await examine('.', process.env, { nats: invocation.text('nats'), agent: invocation.text('agent') });
    // The checks need no agent.
    const canTry = found.every(({ name, status }) => status !== 'problem' || name.includes('agent'));
    const isWanted = invocation.flag('checks');
    if (isWanted && canTry) return tryChecks(invocation, found);
    return printFindings(invocation, found, isWanted ? 'doctor --checks' : 'doctor');
  },
};
