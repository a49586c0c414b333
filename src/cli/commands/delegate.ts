import { WORK_FLAGS } from '../command.js';
import { goOn, warnOfInterrupted } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const delegate: CommandDefinition = {
  usage: 'delegate <request...>',
  summary: 'have one owner see one deliverable through, with leaves doing the work',
  options: {
    '--reproduction <command>': 'a command that fails because of the bug',
    '--check <command>': 'a command that the result must pass',
    '--only': 'change only this instance of a fault, and seek no others',
    '--base <ref>': 'the commit to start from (default: HEAD)',
    '--detach': 'go on in the background',
  },
  honours: WORK_FLAGS,
  example: 'troupe delegate "Fix the rounding bug in src/total.js"',
  async run(invocation) {
    const request = invocation.args.join(' ');
    const options = {
      ...(await invocation.limits()),
      reproduction: invocation.text('reproduction'),
      check: invocation.text('check'),
      only: invocation.flag('only'),
      base: invocation.text('base'),
    };
    const { requireRepository } = await import('../../store/home.js');
    await requireRepository('.');
    return goOn(invocation, async (team, { onEvent }) => {
      await warnOfInterrupted(invocation, team);
      if (!invocation.flag('detach')) return team.delegate(request, { ...options, onEvent });
      const { detach } = await import('../flows/detach.js');
      return detach(invocation, team, await team.submitDelegation(request, options));
    });
  },
};
