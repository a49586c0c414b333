import { expect, test } from 'vitest';
import { manifestFiles } from '../../src/contract/manifest/manifest.js';
import { describeLoans, loansOf } from '../../src/contract/paths/loans.js';
import { readContractObject } from '../../src/contract/read.js';
import { writeTask } from '../../src/contract/write.js';

const task = (id: string, more = {}) => ({ id, description: id, outputs: [`${id}.txt`], ...more });
const joined = (more = {}) => [task('a'), task('b', { lands_with: 'a', ...more })];
const many = Array.from({ length: 17 }, (_, n) => task(`t${n}`, n > 0 ? { lands_with: `t${n - 1}` } : {}));

test.each([
  ['bad-group', 'no task has that id', joined({ lands_with: 'c' })],
  ['bad-group', 'lands with itself', joined({ lands_with: 'b' })],
  ['bad-group', 'cannot be accepted first', joined({ depends_on: 'a' })],
  ['bad-group', 'is a mission', joined({ kind: 'mission' })],
  ['bad-group', 'is a side effect', joined({ description: '[side-effect] Deploy' })],
  ['cycle', 'Join the tasks between', [...joined({ depends_on: 'c' }), task('c', { depends_on: 'a' })]],
  ['too-large', '17 tasks land together', many],
])('a group is refused as %s: %s', async (code, words, tasks) => {
  const reading = await readContractObject({ tasks, max_tasks: 20 });
  expect(reading).toMatchObject({ ok: false, errors: [{ code, message: expect.stringContaining(words) }] });
});

test('a group is written back, shown in the topology, and known to each of its tasks', async () => {
  const { contract } = await readContractObject({ tasks: [...joined(), task('c', { lands_with: ['b'] })] });
  expect(writeTask(contract.tasks[1]).lands_with).toEqual(['a']);
  const files = manifestFiles(contract);
  expect(files.get('topology.md')).toContain('## Tasks that land together\n\n- `a`, `b`, `c`');
  expect(files.get('prompts/task-a.md')).toMatch(/land with this one[\s\S]*`b`[\s\S]*`c`/);
});

test("a task borrows what its boundary takes in of its peers' paths", async () => {
  const members = [
    { name: 'api', paths: ['api/**'] },
    { name: 'db', paths: ['db/**', 'test/db/**'] },
  ];
  const tasks = [task('a', { owner: 'api', outputs: ['api/x', 'db/y'], allowed_paths: ['test'] }), task('b')];
  const { contract } = await readContractObject({ members, tasks });
  expect(describeLoans(loansOf(contract.tasks[0], contract.settings.members))).toBe('db/y, test/db/** from db');
});
