import { namesCollector } from '../../common/tracing.js';
import type { CommandDefinition } from '../invocation.js';

export const doctor: CommandDefinition = {
  usage: 'doctor',
  summary: 'check the set-up, and say how to mend what is missing; changes nothing',
  options: {
    '--checks': "also run the project's checks in a worktree; spends no token",
    '--notify': 'also send the notifier a test notice',
  },
  honours: ['agent'],
  example: 'troupe doctor --checks',
  async run(invocation) {
    const [{ examine }, { examineForge }, { printFindings, tryChecks }, { examineNotifier }] = await Promise.all([
      import('../../setup/doctor.js'),
      import('../../setup/doctor-forge.js'),
      import('../flows/try-checks.js'),
      import('../../team/notices/examine.js'),
    ]);
    const found = await examine('.', process.env, { nats: invocation.text('nats'), agent: invocation.text('agent') });
    // The checks need no agent.
    const canTry = found.every(({ name, status }) => status !== 'problem' || name.includes('agent'));
    const trial = invocation.flag('notify') ? { team: invocation.text('team'), signal: invocation.signal } : undefined;
    found.push(...(await examineForge('.', process.env)), ...(await examineNotifier('.', process.env, trial)));
    if (namesCollector(process.env))
      found.push(
        ...(await (await import('../../team/traces/examine.js')).examineTraces(process.env, invocation.signal)),
      );
    const isWanted = invocation.flag('checks');
    if (isWanted && canTry) return tryChecks(invocation, found);
    return printFindings(invocation, found, `doctor${isWanted ? ' --checks' : ''}${trial ? ' --notify' : ''}`);
  },
};
