import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readContractFile, readContractText } from '../../../src/contract/read.js';
import { scratch } from '../../support/scratch.js';
import { accepted, codes, dependenciesIn, errorsOf } from '../support.js';

const item = (id, fields = {}) => ({ id, title: `Part ${id}`, status: 'pending', dependencies: [], ...fields });
const tasks = [
  item(1, { status: 'done', subtasks: [item(1, { status: 'completed' }), item(2)] }),
  item(2, { dependencies: [1], details: 'Use a queue', testStrategy: 'Fill it' }),
  item(3, { dependencies: ['2'], subtasks: [item(1), item(2), item(3, { dependencies: [2, '1.2'] })] }),
  item(4, { subtasks: [item(1), item(2)] }),
];
const read = (value) => readContractText(JSON.stringify(value, null, 2), 'tasks.json');

test.each([{ tasks }, { master: { tasks } }])(
  'subtasks wait for siblings and for what their parent needs: %#',
  async (value) => {
    expect(dependenciesIn(await read(value))).toEqual({
      1.2: [],
      2: [],
      3: ['2', '3.1', '3.2', '3.3'],
      3.1: ['2'],
      3.2: ['2'],
      3.3: ['1.2', '2', '3.2'],
      4: ['4.1', '4.2'],
      4.1: [],
      4.2: ['4.1'],
    });
  },
);

test('prose is kept, and the limit of 12 does not apply', async () => {
  const more = Array.from({ length: 20 }, (_, i) => item(i + 10));
  const { contract } = accepted(await read({ tasks: [...tasks, ...more] }));
  expect(contract.tasks[1]).toMatchObject({
    kind: 'mission',
    description: 'Part 2\n\nUse a queue',
    testRequirements: ['Fill it'],
  });
});

test('the current tag is imported, and the others are named', async () => {
  const dir = scratch({
    'state.json': '{ "currentTag": "next" }',
    'tasks/tasks.json': JSON.stringify({ master: { tasks }, next: { tasks: [item(7), item(8)] } }),
  });
  const reading = await readContractFile(join(dir, 'tasks/tasks.json'));
  expect(dependenciesIn(reading)).toEqual({ 7: [], 8: [] });
  expect(reading.warnings).toMatchObject([{ code: 'not-imported', message: expect.stringContaining('"master"') }]);
});

test('cancelled, missing and deferred work is reported', async () => {
  const { warnings } = accepted(
    await read({
      tasks: [item(1, { status: 'cancelled' }), item(2, { dependencies: [1, 9] }), item(3, { status: 'deferred' })],
    }),
  );
  expect(codes(warnings)).toEqual(['unknown-dependency', 'unknown-dependency', 'held-task']);
});

test('a task that cannot be read is named', async () => {
  expect(errorsOf(await read({ tasks: [{ id: 9 }, ...tasks] }))).toMatchObject([{ code: 'unreadable-task', line: 3 }]);
});

test('ids that stand twice are told apart, with a warning, and what depends on one waits for both', async () => {
  const step = (id, dependencies = [], status = 'pending') => ({ id, title: `Step ${id}`, status, dependencies });
  const tasks = [
    { ...step(1), subtasks: [step(1), step(1), step(2, [1])] },
    { ...step(2), subtasks: [step(1, [], 'done'), step(1), step(1)] },
    step(3),
    step(3, [3]),
  ];
  const reading = await readContractText(JSON.stringify({ tasks }), 'tasks.json');
  expect(dependenciesIn(reading)).toEqual({
    1: ['1.1', '1.1-2', '1.2'],
    1.1: [],
    '1.1-2': [],
    1.2: ['1.1', '1.1-2'],
    2: ['2.1-2', '2.1-3'],
    '2.1-2': [],
    '2.1-3': ['2.1-2'],
    3: [],
    '3-2': ['3'],
  });
  expect(reading.warnings.map(({ code }) => code)).toEqual(Array(4).fill('duplicate-id'));
});
