import { taskNamed } from '../../common/task-named.js';
import { EXIT } from '../command.js';
import { runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const evidence: CommandDefinition = {
  usage: 'evidence [task]',
  summary: 'show what the runtime saw',
  options: { ...runOption, '--markdown': 'as the text of its pull request' },
  example: 'troupe evidence --markdown',
  async run(invocation) {
    const [{ runEvidence }, print] = await Promise.all([
      import('../../team/reading.js'),
      import('../print/evidence.js'),
    ]);
    const [id] = invocation.args;
    const { report, task, markdown } = await invocation.read(async (session) => {
      const report = await runEvidence(session, invocation.text('run'), id);
      const task = id === undefined ? undefined : taskNamed(report.tasks, id);
      if (!invocation.flag('markdown')) return { report, task };
      const { pullTextOf, taskTextOf } = await import('../../team/pull-text.js');
      const markdown = task ? await taskTextOf(session, report, task) : (await pullTextOf(session, report.run)).body;
      return { report, task, markdown };
    });
    const text = (): string => markdown ?? print.describeEvidenceOf(report, task);
    invocation.print(task ? { ...report, tasks: [task] } : report, text);
    return EXIT.done;
  },
};
