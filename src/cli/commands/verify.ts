import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const verify: CommandDefinition = {
  usage: 'verify [run]',
  summary: "run a finished run's checks again on its branch, and compare the hashes",
  example: 'troupe verify',
  async run(invocation) {
    const { evidenceLines } = await import('../print/evidence.js');
    const result = await invocation.host((team) => team.verify(invocation.args[0]));
    const { ok, branch, head, recordedHead, tasks, project, missing, mismatches } = result;
    invocation.print(result, () =>
      [
        ...[...tasks, { id: 'The project', evidence: project }].flatMap(({ id, evidence }) =>
          evidence.length > 0 ? `${id}\n${evidenceLines(evidence)}` : [],
        ),
        ...missing.map((id) => `${id} was not accepted.`),
        ...mismatches.map(({ task, path }) => `${path} is not the file that was accepted for ${task}.`),
        ...(head === recordedHead
          ? []
          : [`${branch} has moved from ${recordedHead.slice(0, 7)}, where the run left it, to ${head.slice(0, 7)}.`]),
        ok ? `${branch} still passes every check, and its outputs are as accepted.` : `${branch} does not verify.`,
      ].join('\n'),
    );
    return ok ? EXIT.done : EXIT.failed;
  },
};
