import { describe, expect, test } from 'vitest';
import { jsonObjectsIn } from '../../../src/agents/json-in-text.js';
import { plannerReportSchema } from '../../../src/agents/report.js';
import { readContractObject } from '../../../src/contract/read.js';
import { writtenTask } from '../../../src/contract/schema/task.js';
import { defaultSettings } from '../../../src/contract/settings.js';
import { writeTask } from '../../../src/contract/write.js';
import { judge } from '../../../src/jobs/planning/judge.js';
import { prompt } from '../../../src/jobs/shared/prompts.js';
import { namesFile } from '../../../src/team/runs/names-file.js';
import { plan, task } from './planner.js';

const settings = {
  ...defaultSettings(),
  members: [{ name: 'api', paths: ['src/api'] }],
  checks: [{ kind: 'test_passes' as const, command: 'npm test' }],
  protectedPaths: ['troupe.yaml', 'spec'],
  review: true,
};

function judged(report: unknown, { asked = 0, isLastTry = false } = {}) {
  const terms = { project: 'p', settings, root: '/nowhere', formerTasks: [], isLastTry };
  return judge(plannerReportSchema.parse(report), asked, terms);
}

function accepted(report: unknown, options = {}) {
  const result = judged(report, options);
  if (!('contract' in result)) throw new Error(JSON.stringify(result));
  return result;
}

describe("the planner's prompt", () => {
  test('has examples that pass, with no warning', () => {
    const keys = ['goal', 'background', 'questionsLeft', 'contracts', 'reportFile', 'exchange'];
    const text = prompt('goal', Object.fromEntries(keys.map((key) => [key, 'x'])));
    const examples = jsonObjectsIn(text).map((found) => judged('value' in found && found.value));
    expect(examples).toMatchObject([
      { contract: { tasks: { length: 2 } }, warnings: [] },
      { question: expect.any(String) },
      { answer: expect.any(String) },
    ]);
  });

  test('names only keys that a task has', () => {
    const [, fields] = /type Task = \{\n(.*?)\n\};/s.exec(prompt('contracts', {})) ?? [];
    const keys = [...fields.matchAll(/^ {2}(\w+)/gm)].map(([, key]) => [key, undefined]);
    expect(keys.length).toBeGreaterThan(10);
    expect(writtenTask.safeParse(Object.fromEntries(keys)).error).toBeUndefined();
  });
});

test.each([
  [plan([task('a'), task('b')], { level: 'L1' }), 'L1 is one task'],
  [plan([task('a')], { level: 'L3' }), 'One task needs no team'],
  [plan([task('a', { kind: 'mission', owner: 'api' }), task('b')]), 'L2 has no missions'],
  [plan([task('a')], { intent: 'bug-fix' }), 'needs a `reproduces` check'],
  [plan([{ id: 'q', description: 'Say how totals are rounded' }]), 'give your `answer`'],
  [plan([task('spec/a')]), 'is protected'],
  [plan([], { contract: 'tasks: []' }), 'must be a JSON object'],
  [
    plan([], { level: 'L3', contract: { members: [{ name: 'all', paths: ['src'] }], tasks: [task('a'), task('b')] } }),
    'overlap those of api',
  ],
])('a report that breaks a rule goes back: %#', (report, fault) => {
  expect(judged(report)).toEqual({ problem: expect.stringContaining(fault) });
});

test('one deliverable of several files is L2, and debugging is no bug fix', () => {
  accepted(plan([task('a', { allowed_paths: ['b.txt'] })], { level: 'L2', intent: 'Add debug output' }));
});

test('after three questions the planner must decide', () => {
  expect(judged({ question: 'And?' }, { asked: 3 })).toEqual({ problem: expect.stringContaining('no question left') });
  accepted(plan([task('a')], { intent: { ambiguities: ['a', 'b', 'c'] } }), { asked: 3 });
});

test("work in a member's paths is that member's, and only L3 makes members", () => {
  const tasks = [
    task('src/api/a', { owner: 'leader', allowed_paths: ['index.ts'] }),
    task('b', { owner: 'new' }),
    task('c'),
  ];
  const owners = (level: string) => accepted(plan(tasks, { level })).contract.tasks.map(({ owner }) => owner);
  expect(owners('L2')).toEqual(['api', 'leader', 'leader']);
  expect(owners('L3')).toEqual(['api', 'new', 'leader']);
});

test("a planner can add to the user's checks, and loosen nothing", () => {
  const loose = {
    review: false,
    protected_paths: [],
    budget: { tokens: '9m' },
    workspace: { setup: 'make all' },
    agents: { mine: { use: 'command', command: ['sh'] } },
    members: [{ name: 'api', paths: ['**'], agent: 'codex' }],
    verification: [{ test_passes: 'true' }],
  };
  const tasks = [task('a', { agent: 'codex' }), task('b')];
  const { contract, warnings } = accepted(plan(tasks, { contract: { ...loose, tasks } }));
  expect(contract.settings).toEqual({
    ...settings,
    checks: [...settings.checks, { kind: 'test_passes', command: 'true' }],
  });
  expect(contract.tasks[0].agent).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining('review, protected_paths, budget, workspace, agents')]);
});

test('on the last try a cycle becomes a chain, and tasks that share a file are merged with those between them', () => {
  const report = plan([
    task('a', { depends_on: ['b'] }),
    task('b', { depends_on: ['a'] }),
    task('c', { verification: [{ test_passes: 'check c' }] }),
    task('d', { depends_on: ['c'] }),
    task('e', { depends_on: ['d'], outputs: ['./c.txt', 'e.txt'], verification: [{ test_passes: 'check e' }] }),
    task('f', { depends_on: ['e'] }),
  ]);
  expect(judged(report)).toEqual({ problem: expect.stringMatching(/cycle.*duplicate-output/s) });
  expect(accepted(report, { isLastTry: true }).contract.tasks).toMatchObject([
    { id: 'a', dependsOn: [] },
    { id: 'b', dependsOn: ['a'] },
    { id: 'c', dependsOn: [], outputs: { length: 3 }, checks: [{ command: 'check c' }, { command: 'check e' }] },
    { id: 'f', dependsOn: ['c'] },
  ]);
});

test('a task that is written out reads back the same', async () => {
  const full = task('a', {
    owner: 'o',
    agent: 'codex',
    run: 'make',
    risk_level: 'high',
    timeout: '1500ms',
    retries: 0,
    on_failure: 'abort',
    standalone: true,
    allow_empty: true,
    allowed_paths: ['x'],
    forbidden_paths: ['x/y'],
    inputs: [{ file: 'i', section: 's' }],
    acceptance_criteria: ['c'],
    test_requirements: ['t'],
    outputs: [{ file: 'a.ts', exports: [{ name: 'a', signature: 'const a: 1' }] }],
    verification: [
      { file_exists: 'f' },
      { export_matches: 'a' },
      { test_passes: 't' },
      { reproduces: 'r' },
      { manual: 'm' },
    ],
  });
  const read = async (tasks: object[]) => {
    const reading = await readContractObject({ tasks });
    return reading.ok ? reading.contract.tasks : [];
  };
  const tasks = await read([full, task('b', { kind: 'mission', depends_on: ['a'] })]);
  expect(tasks).toHaveLength(2);
  expect(await read(tasks.map(writeTask))).toEqual(tasks);
});

test('a file is told from a sentence', () => {
  const files = ['missing.yaml', 'tasks', 'plans/my plan.yaml', '计划.yaml'];
  const sentences = ['fix the typo in README.md', 'update docs/guide.md', '添加导出功能'];
  expect([...files, ...sentences].filter(namesFile)).toEqual(files);
});
