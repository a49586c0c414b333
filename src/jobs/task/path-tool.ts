import { z } from 'zod';
import { type Tool, tool } from '../../agents/agent.js';
import type { AskPerson } from '../shared/agent-call.js';
import { words } from '../shared/tools/member.js';
import { MOST_NEEDS, negotiateAll, negotiateMove } from './negotiate.js';
import type { TaskStep } from './task-step.js';

/** `propose_boundary` for an owner at work on a task. */
export function proposeForTask(step: TaskStep, askPerson: AskPerson): Tool {
  const borrow = async (needs: string[], reason: string): Promise<string> => {
    const { paths, refusals, question } = await negotiateAll(step, needs, reason);
    if (question) return askPerson(question);
    for (const path of paths) await step.gain(path);
    const gained = paths.length > 0 ? `This task may now change ${paths.join(', ')}.` : '';
    if (refusals.length > 0) throw new Error(`Refused: ${refusals.join('; ')}. ${gained}`.trim());
    return gained;
  };
  const takeOver = async (path: string, reason: string): Promise<string> => {
    const result = await negotiateMove(step, path, reason);
    if ('question' in result) return askPerson(result.question);
    if ('refusal' in result) throw new Error(`Refused: ${result.refusal}.`);
    await step.gain(result.path);
    return `${result.path} is inside this task's boundary now.`;
  };
  return tool({
    name: 'propose_boundary',
    description:
      'Get paths that this task must change and that lie outside its boundary. Name all of them at once in `paths`: each peer is asked once to lend its own for this task, and a person decides on what they keep.',
    input: z.object({
      paths: z
        .array(words('One file or folder.', 1000))
        .max(MOST_NEEDS)
        .optional()
        .describe('To borrow for this task.'),
      path: words('Instead of `paths`: one file or folder that should become yours for good.', 1000).optional(),
      reason: words('Why you need it.', 2000),
    }),
    async call({ paths = [], path, reason }) {
      if ((path === undefined) === (paths.length === 0))
        throw new Error('Give either `paths`, to borrow them, or one `path`, to take it over for good.');
      return path === undefined ? borrow(paths, reason) : takeOver(path, reason);
    },
  });
}
