import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const runs: CommandDefinition = {
  usage: 'runs',
  summary: 'list the live runs and the latest others',
  options: { '--all': 'list every run' },
  example: 'troupe runs --all',
  async run(invocation) {
    const [{ recentRuns }, { describeRuns }] = await Promise.all([
      import('../../team/run-list.js'),
      import('../print/runs.js'),
    ]);
    const list = await invocation.read((session) => recentRuns(session, invocation.flag('all')));
    invocation.print(list, () => {
      if (list.runs.length === 0)
        return `This team has no run yet. Start one with \`${invocation.program} "your goal"\`.`;
      const more = list.leftOut > 0 ? `\nAnd ${list.leftOut} older, which --all lists.` : '';
      return describeRuns(list.runs) + more;
    });
    return EXIT.done;
  },
};
