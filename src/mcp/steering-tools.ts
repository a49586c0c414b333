import { z } from 'zod';
import { parseBudget } from '../contract/settings.js';
import type { Team } from '../team/team.js';
import type { RunReport } from '../views/run-report.js';
import { budget, run } from './run-tools.js';
import { summaryOf } from './summary.js';
import { type Tool, tool } from './tool.js';

const task = z.string().describe("A task's id, or that of a mission's leaf.");
const waitingTask = z.string().optional().describe('Needed only when several tasks wait.');
const waitId = z.string().optional().describe('Give the waitId of what the user saw, so that nothing newer is meant.');

export const steeringTools: Record<string, Tool> = {
  approve: steering(
    "Gives the approval that a task waits for, or lends it the paths that it asks for. It is recorded as the user's own, so call it only when they have said to.",
    z.strictObject({
      run,
      task: waitingTask,
      waitId,
      done: z
        .boolean()
        .optional()
        .describe('For a side effect that was cut off: it did happen, so only check it. Without this it is repeated.'),
      narrow: z.string().optional().describe('For a project check that is already red: a command to use instead.'),
      junit: z.string().optional().describe('For the same: its JUnit report, to count only tests that newly fail.'),
    }),
    (team, { task, ...options }) => team.approve(task, options),
  ),
  reject: steering(
    'Refuses that approval. With a reason the task is repaired; without one it fails. One that waits for a `loan` goes on without the paths.',
    z.strictObject({ run, task: waitingTask, waitId, reason: z.string().optional() }),
    (team, { task, ...options }) => team.reject(task, options),
  ),
  answer: steering(
    'Answers the question that a task waits on.',
    z.strictObject({ run, task: waitingTask, waitId, text: z.string().min(1) }),
    (team, { text, ...options }) => team.answer(text, options),
  ),
  steer: tool({
    description:
      "Gives a task's worker the user's words, at no attempt and with no planner. Its reviewer gets them too. Returns what came of them.",
    input: z.strictObject({ run, task, text: z.string().min(1) }),
    run: async ({ task, text, run }, { team }) =>
      summaryOf(await (await team()).steer(task, text, { run, wait: false })),
  }),
  takeover: tool({
    description:
      "Stops a task's worker, and returns a folder with its files so far, in which you or the user can go on. The task waits until handback.",
    input: z.strictObject({ run, task }),
    run: async ({ task, run }, { team }) => (await team()).takeover(task, { run }),
  }),
  handback: steering(
    'Gives a task that was taken over back to an agent, with the files of its folder.',
    z.strictObject({
      run,
      task,
      done: z.boolean().optional().describe('It is finished: only check and review it.'),
      note: z.string().min(1).optional().describe('For the next worker and the reviewer.'),
    }),
    (team, { task, ...options }) => team.handback(task, options),
  ),
  retry: steering(
    'Tries a failed or cancelled task again.',
    z.strictObject({
      run,
      waitId,
      task: z.string().optional().describe('The default is all of them, side effects aside.'),
    }),
    (team, { task, ...options }) => team.retry(task, options),
  ),
  cancel: steering(
    'Stops a task, or the whole run. What its workers changed is kept under a git ref.',
    z.strictObject({ run, task: z.string().optional().describe('The default is the whole run.') }),
    (team, { task, ...options }) => team.cancel(task, options),
  ),
  resume: steering(
    'Goes on with a run that was interrupted, or that waits for a larger budget, and lifts the pause of every provider. Accepted work is not repeated.',
    z.strictObject({ run, budget }),
    (team, { budget, ...options }) =>
      team.resume({ ...options, budget: budget === undefined ? undefined : parseBudget(budget) }),
  ),
};

function steering<Input extends z.ZodObject>(
  description: string,
  input: Input,
  act: (team: Team, options: z.output<Input> & { wait: false }) => Promise<RunReport>,
): Tool {
  return tool({
    description: `${description} Returns at once; follow the run with wait_for_run.`,
    input,
    run: async (given, { team }) => summaryOf(await act(await team(), { ...given, wait: false })),
  });
}
