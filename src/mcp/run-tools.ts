import { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import { taskNamed } from '../common/task-named.js';
import { ContractError } from '../contract/diagnostic.js';
import type { Budget } from '../contract/model.js';
import { readContractFile, readContractObject } from '../contract/read.js';
import { checkReport } from '../contract/report.js';
import { parseBudget } from '../contract/settings.js';
import { readActivity } from '../store/activity.js';
import { openQuestions } from '../store/questions.js';
import { RunFollower } from '../store/run-follower.js';
import { limitsIfAny } from '../team/limits.js';
import { observe, runEvidence, runStatus } from '../team/reading.js';
import { otherLiveRuns, recentRuns } from '../team/run-list.js';
import { readDiff } from '../team/watching/task-work.js';
import type { RunReport } from '../views/run-report.js';
import { someOf, summaryOf } from './summary.js';
import { type Call, type Tool, tool } from './tool.js';

export const run = z
  .string()
  .optional()
  .describe("The run's id. The default is the one that has the task, or else the latest.");
export const budget = z.string().optional().describe('Tokens, such as 500k, or money, such as 5usd.');

const contractInput = z.strictObject({
  file: z.string().optional().describe('A contract in YAML or JSON, or a plan that Troupe imports.'),
  contract: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('In place of `file`, the contract itself. The resource troupe://contract.schema.json describes it.'),
  solo: z.boolean().optional().describe('Allow a contract of one task.'),
});

const attach = z.array(z.string()).optional().describe('Paths of text files or images for the agents to read.');

export const runTools: Record<string, Tool> = {
  check_contract: tool({
    description:
      'Validates a contract and runs nothing. Gives all its faults, or its tasks, batches and critical path.',
    input: contractInput,
    readOnly: true,
    async run(input, { root }) {
      const [given, options] = [contractIn(input), { root, solo: input.solo }];
      const reading = await (typeof given === 'string'
        ? readContractFile(given, options)
        : readContractObject(given, options));
      if (!reading.ok) throw new ContractError(reading.errors, reading.warnings);
      return checkReport(reading);
    },
  }),

  start_run: tool({
    description:
      "Starts a contract's commands and agents, and returns the run's id at once. Follow it with wait_for_run. The result goes to a new branch; the checkout is not changed.",
    input: contractInput.extend({ base: z.string().optional().describe('The commit to start from.'), budget }),
    async run(input, { team }) {
      const given = contractIn(input);
      const options = { solo: input.solo, base: input.base, budget: limitOf(input.budget), wait: false };
      return summaryOf(await (await team()).run(given, options));
    },
  }),

  start_goal: tool({
    description:
      "Has the team plan a goal that is given in words, and returns the run's id at once. Follow it with wait_for_run. It then waits with its plan in `goal.proposal`, for approve, answer or reject.",
    input: z.strictObject({
      goal: z.string().describe('What the user wants, in their words.'),
      attach,
      base: z.string().optional().describe('The commit to start from.'),
      budget,
    }),
    run: async ({ goal, budget, ...options }, { team }) =>
      summaryOf(await (await team()).goal(goal, { ...options, budget: limitOf(budget), wait: false })),
  }),

  amend: tool({
    description:
      "Has the planner change a run's plan, keeping the work that still holds, and returns at once. It is approved as a goal's plan is.",
    input: z.strictObject({
      run,
      change: z.string().describe("What to change, in words, or a contract's file."),
      attach,
    }),
    run: async ({ change, ...options }, { team }) =>
      summaryOf(await (await team()).amend(change, { ...options, wait: false })),
  }),

  list_runs: tool({
    description: 'The live runs and the latest others, the newest first.',
    input: z.strictObject({}),
    readOnly: true,
    run: async (_, { session }) => recentRuns(await session()),
  }),

  read_diff: tool({
    description:
      'What a task has changed so far, or with no task all that the run has landed, as a unified diff. A long one is cut and lists its files: ask for each with `file`.',
    input: z.strictObject({ run, task: z.string().optional(), file: z.string().optional() }),
    readOnly: true,
    run: async ({ run, task, file }, { session }) =>
      readDiff(await session(), task, { run }, { file, maxBytes: 512 * 1024 }),
  }),

  run_status: tool({
    description: 'How a run stands now, and what each task waits for.',
    input: z.strictObject({ run }),
    readOnly: true,
    run: async (input, call) => withQuestions(call, await runStatus(await call.session(), input.run)),
  }),

  wait_for_run: tool({
    description:
      'As run_status, once the run has ended, waits for a person or has lost its host. If its status is still "running", the time ran out: call again.',
    input: z.strictObject({ run, seconds: z.number().positive().max(3600).default(45).describe('The longest wait.') }),
    readOnly: true,
    run: async (input, call) => withQuestions(call, await atRest(call, input.run, input.seconds)),
  }),

  read_evidence: tool({
    description:
      'What the runtime itself saw: commands with their exit codes and output, files with their hashes, and failed attempts.',
    input: z.strictObject({ run, task: z.string().optional().describe('Only this task.') }),
    readOnly: true,
    async run(input, { session }) {
      const { run, status, branch, head, tasks, checks } = await runEvidence(await session(), input.run, input.task);
      if (input.task !== undefined) return { run, status, branch, head, tasks: [taskNamed(tasks, input.task)] };
      return { run, status, branch, head, ...someOf('tasks', tasks, (task) => task), checks };
    },
  }),
};

function limitOf(typed: string | undefined): Budget | undefined {
  return typed === undefined ? undefined : parseBudget(typed);
}

/** A run's report once it is no longer running, or the time is up. */
async function atRest(call: Call, run: string | undefined, seconds: number): Promise<RunReport> {
  const session = await call.session();
  const first = await runStatus(session, run);
  if (first.status !== 'running') return first;
  const follower = new RunFollower(session.bus, first.run);
  follower.on('event', (event) => call.progress('task' in event ? `${event.type}: ${event.task}` : event.type));
  const patience = AbortSignal.timeout(Math.ceil(seconds * 1000));
  try {
    return await observe(session, follower, AbortSignal.any([call.signal, patience]));
  } catch (error) {
    if (!patience.aborted) throw error;
    return await runStatus(session, first.run);
  } finally {
    follower.stop();
  }
}

async function withQuestions({ session }: Call, report: RunReport): Promise<object> {
  const open = await session();
  const [questions, otherRuns] = await Promise.all([openQuestions(open.bus), otherLiveRuns(open, report.run)]);
  const activity =
    report.status === 'running' ? (await readActivity(open.bus)).filter(({ run }) => run === report.run) : [];
  return {
    ...summaryOf(report),
    questions,
    ...(activity.length > 0 && { activity }),
    ...(otherRuns.length > 0 && { otherRuns }),
    limits: await limitsIfAny(open),
  };
}

function contractIn({ file, contract }: z.infer<typeof contractInput>): string | object {
  const given = file ?? contract;
  if (given !== undefined && (file === undefined || contract === undefined)) return given;
  throw new TroupeError('bad-argument', 'Give either `file` or `contract`.');
}
