import { taskNamed } from '../../common/task-named.js';
import { EXIT } from '../command.js';
import { runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const evidence: CommandDefinition = {
  usage: 'evidence [task]',
  summary: 'show what the runtime saw',
  options: { ...runOption, '--markdown': 'in a form that suits a pull request' },
  example: 'troupe evidence --markdown',
  async run(invocation) {
    const [{ runEvidence }, print] = await Promise.all([
      import('../../team/reading.js'),
      import('../print/evidence.js'),
    ]);
    const [id] = invocation.args;
    const report = await invocation.read((session) => runEvidence(session, invocation.text('run'), id));
    const task = id === undefined ? undefined : taskNamed(report.tasks, id);
    const describe = invocation.flag('markdown') ? print.evidenceMarkdown : print.describeEvidenceOf;
    invocation.print(task ? { ...report, tasks: [task] } : report, () => describe(report, task));
    return EXIT.done;
  },
};
