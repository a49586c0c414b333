import { checkReport } from '../../contract/report.js';
import { EXIT } from '../command.js';
import { contractFile, readNamedContract, soloOption } from '../contract-file.js';
import type { CommandDefinition } from '../invocation.js';
import { describeContract } from '../print/contract.js';

export const check: CommandDefinition = {
  usage: 'check [file]',
  summary: 'validate a contract; needs no server, agent or repository',
  options: { ...soloOption, '--repair': 'print the contract with each cycle made a serial chain' },
  example: 'troupe check plan.yaml',
  async run(invocation) {
    if (invocation.flag('repair')) {
      const [{ repairCycles }, { readText }] = await Promise.all([
        import('../../contract/validation/repair.js'),
        import('../../contract/source/text.js'),
      ]);
      const file = contractFile(invocation.args[0]);
      const contract = repairCycles(await readText(file), file);
      invocation.print({ ok: true, contract }, () => contract.trimEnd());
      return EXIT.done;
    }
    const reading = await readNamedContract(invocation);
    const report = checkReport(reading);
    invocation.print(report, () => describeContract(reading, report));
    return EXIT.done;
  },
};
