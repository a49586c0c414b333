import { z } from 'zod';
import { type Tool, tool } from '../../../agents/agent.js';
import { bullets, paragraphs } from '../../../contract/manifest/markup.js';
import { describeInterface, outline, type RunTask } from '../run-tasks.js';

const MOST_SHOWN = 5;
const MOST_LISTED = 100;

/** Answers from the contract, so it calls no model and wakes nobody. */
export function interfaceTool(read: () => Promise<RunTask[]>): Tool {
  return tool({
    name: 'interface',
    description:
      'Look up what a task delivers, finished or not: its description, its files and the signatures that it must keep. It costs nothing, so try it before you ask anyone.',
    input: z.strictObject({
      name: z.string().optional().describe("A task's id, an exported name or a file. Leave it out to list the tasks."),
    }),
    async call({ name }) {
      const all = await read();
      const found = all.filter(
        ({ task: { id, outputs } }) =>
          id === name || outputs.some(({ file, exports }) => file === name || exports.some((one) => one.name === name)),
      );
      if (found.length > 0) return paragraphs(...found.slice(0, MOST_SHOWN).map(describeInterface));
      if (all.length === 0) return 'No run is under way, so the files are all that there is.';
      const listed = all.slice(0, MOST_LISTED).map(({ task, view }) => outline(task, view.state));
      const more = all.length > MOST_LISTED ? `And ${all.length - MOST_LISTED} more.` : '';
      return paragraphs(name ? `No task declares ${JSON.stringify(name)}. The tasks:` : '', bullets(listed), more);
    },
  });
}
