import { z } from 'zod';
import { taskCheck } from './checks.js';
import { duration, flag, list, mapping, name, oneOf, text, whole } from './values.js';

const input = mapping(
  {
    file: text.describe('A file to read first.'),
    section: text.optional().describe('The part of it that matters.'),
    description: text.optional().describe('Why it matters.'),
  },
  'file',
);

const exported = mapping(
  {
    name: text.describe('The exported name.'),
    signature: text.optional().describe('Its declaration, such as `function add(a: Money, b: Money): Money`.'),
  },
  'name',
);

const output = mapping(
  {
    file: text.describe("One exact path, from the repository's root."),
    type: text.optional().describe('What kind of thing it is, such as `typescript-module`.'),
    exports: list(exported).default([]).describe('The interface that other tasks may rely on.'),
  },
  'file',
);

export type TaskFunction = (...args: never[]) => unknown;

const run = z
  .unknown()
  .transform((value, context): string | TaskFunction => {
    if (typeof value === 'function') return value as TaskFunction;
    const command = text.safeParse(value);
    for (const { message } of command.error?.issues ?? []) context.addIssue(message);
    return command.data ?? z.NEVER;
  })
  .meta({ type: ['string', 'boolean'] });

export const writtenTask = mapping({
  id: name.optional().describe('Unique in the contract.'),
  task_id: name.optional().describe('Another name for `id`.'),
  description: text.optional().describe('What the task delivers. A side effect starts with `[side-effect]`.'),
  goal: text.optional().describe('Another name for `description`.'),
  depends_on: list(name).optional().describe('Ids of the tasks that must be accepted first.'),
  dependencies: list(name).optional().describe('Another name for `depends_on`.'),
  lands_with: list(name)
    .optional()
    .describe('Ids of tasks that work beside this one, are checked with it, and land with it or not at all.'),
  inputs: list(input).optional().describe('What the worker reads first.'),
  outputs: list(output).optional().describe('The files that the task delivers.'),
  verification: list(taskCheck).optional().describe('The checks that the runtime runs on the result.'),
  kind: oneOf(['pack', 'mission'])
    .optional()
    .describe('A `pack` (default) goes to one leaf. A `mission` is planned into leaves by its owner.'),
  run: run.optional().describe('A shell command that does the task. Without it an agent does.'),
  agent: text.optional().describe("Which agent does it. The default is the owner's, then `default_agent`."),
  owner: name
    .optional()
    .describe("A member's name, or `leader`. The default is the member whose `paths` hold the outputs."),
  allowed_paths: list(text).optional().describe('Globs or folders that the task may change, besides its outputs.'),
  forbidden_paths: list(text).optional().describe('Globs or folders that the task may not change.'),
  acceptance_criteria: list(text).optional().describe('Sentences for the worker and the reviewer.'),
  test_requirements: list(text).optional().describe('Sentences on the tests to write.'),
  risk_level: oneOf(['low', 'medium', 'high', 'critical'])
    .optional()
    .describe('A `high` or `critical` task runs alone. Default `low`.'),
  timeout: duration.optional().describe('Such as `90s` or `20m`. Default `30m`.'),
  retries: whole(0, 5).optional().describe('Further leaves after the first. Default 1, or 0 for a side effect.'),
  on_failure: oneOf(['continue', 'abort'])
    .optional()
    .describe('Whether other work goes on when this task fails. Default `continue`.'),
  standalone: flag.optional().describe('True where a report really is the deliverable.'),
  allow_empty: flag.optional().describe('True where an agent may rightly change nothing.'),
}).meta({
  allOf: [
    { oneOf: [{ required: ['id'] }, { required: ['task_id'] }] },
    { oneOf: [{ required: ['description'] }, { required: ['goal'] }] },
  ],
});

export type WrittenTask = z.output<typeof writtenTask>;
