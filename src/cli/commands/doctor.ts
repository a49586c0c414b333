import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const doctor: CommandDefinition = {
  usage: 'doctor',
  summary: 'check the set-up, and say how to mend what is missing; changes nothing',
  honours: ['agent'],
  example: 'troupe doctor --json',
  async run(invocation) {
    const [{ examine }, { table }] = await Promise.all([import('../../setup/doctor.js'), import('../print/table.js')]);
    const checks = await examine('.', process.env, { nats: invocation.text('nats'), agent: invocation.text('agent') });
    const ok = checks.every(({ status }) => status !== 'problem');
    const rows = checks.flatMap(({ status, name, message }) =>
      message.split('\n').map((line, index) => (index === 0 ? [status, name, line] : ['', '', line])),
    );
    invocation.print(
      { ok, checks },
      () => `${table(rows)}\n\n${ok ? 'Troupe is ready.' : 'Mend each problem, then run this again.'}`,
    );
    return ok ? EXIT.done : EXIT.refused;
  },
};
