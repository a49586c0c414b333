import { z } from 'zod';
import { settingsShape } from './settings.js';
import { expected, mapping, text } from './values.js';

const head = {
  project: text.optional().describe("The project's name. The default is the repository folder's."),
  generated: text.optional().describe('When the contract was made.'),
  imported_from: text
    .optional()
    .describe(
      'The plan that it was imported from. The limit of 12 then does not apply, and `duplicate-output` and `stage-relay` only warn.',
    ),
};

/** Tasks are read one by one, so that a fault in one hides nothing in another. */
export const writtenContract = contractWith(z.unknown());

export function contractWith<T>(
  task: z.ZodType<T>,
): z.ZodType<z.output<z.ZodObject<typeof head & typeof settingsShape>> & { tasks?: T[] }> {
  const tasks = z
    .array(task, expected('a list', 'Start each task with "- id: ".'))
    .optional()
    .describe('The work, cut by deliverable.');
  return mapping({ ...head, tasks, ...settingsShape });
}
