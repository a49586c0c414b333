import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { accepted, codes, contractOf, errorsOf, read, task } from './support.js';

const many = (count, fields = (_: number) => ({})) => Array.from({ length: count }, (_, i) => task(`t${i}`, fields(i)));
const after = (fields) => [task('a'), task('b', { depends_on: ['a'], inputs: ['src/a.ts'], ...fields })];
const effect = { outputs: [], description: '[副作用任务] 部署', verification: [{ manual: 'Look' }] };

describe('refusals', () => {
  test.each([
    ['too-few-tasks', [task('a')], '--solo'],
    ['too-few-tasks', [], 'no tasks'],
    ['too-many-tasks', many(13), 'max_tasks: 13'],
    ['too-many-tasks', many(14, (i) => ({ owner: i ? 'core' : 'ui' })), '"core" owns 13'],
    ['duplicate-id', [task('a'), task('b', { id: 'a' })], '"a"'],
    ['unknown-dependency', [task('money'), task('b', { depends_on: ['mony'] })], 'Did you mean "money"?'],
    ['unknown-dependency', [task('a'), task('b'), task('c', { depends_on: 'a, b' })], 'as a list'],
    ['self-dependency', after({ depends_on: ['b'] }), 'itself'],
    [
      'cycle',
      [task('a', { depends_on: 'b' }), task('b', { depends_on: 'c' }), task('c', { depends_on: 'a' })],
      'a -> b -> c -> a',
    ],
    ['duplicate-output', after({ outputs: ['.\\SRC//A.ts'] }), 'task "a"'],
    ['duplicate-output', [task('a', { outputs: ['caf\u00e9'] }), task('b', { outputs: ['cafe\u0301'] })], 'task "a"'],
    ['duplicate-output', after({ outputs: ['x/y/z', 'x-y', 'x.y', 'X'] }), 'needs a folder "X"'],
    ['duplicate-output', after({ outputs: ['src/a.ts/b'] }), 'which task "a" names as a file'],
    ['bad-path', after({ outputs: ['src/*.ts'] }), 'wildcard'],
    ['bad-path', after({ allowed_paths: ['../**'] }), 'leaves'],
    ['bad-path', after({ verification: [{ file_exists: '.git/HEAD' }] }), '.git'],
    ['unmarked-side-effect', after({ ...effect, description: 'Deploy' }), '[side-effect]'],
    ['unmarked-side-effect', after({ ...effect, verification: [] }), 'test_passes'],
    ['stage-relay', after({ outputs: ['docs/Review.md'] }), 'Cut by deliverable'],
    ['stage-relay', after({ outputs: [{ file: 'x.md', type: 'test-report' }] }), 'standalone'],
    ['schema', after({ kind: 'mission', run: 'make' }), 'mission'],
    ['schema', after({ verification: [{ export_matches: 'add' }] }), 'declares'],
    ['schema', after({ verification: [{ test_passes: 'a', manual: 'b' }] }), 'several'],
    ['schema', after({ agent: 'codx' }), 'Did you mean "codex"?'],
    ['schema', after({ agent: 'constructor' }), 'no agent'],
    ['schema', after({ owner: 'troupe-queue' }), 'reserved'],
    ['schema', after({ retries: 6 }), '0 to 5'],
    ['schema', after({ timeout: '5m junk' }), 'duration'],
    ['schema', after({ goal: 'too' }), 'both'],
    ['schema', after({ description: undefined }), 'no `description`'],
    ['schema', after({ outputs: [3, {}] }), 'missing'],
  ])('%s: %#', async (code, tasks, words) => {
    expect(errorsOf(await read(tasks, {}, { solo: false }))).toMatchObject([
      { code, message: expect.stringContaining(words) },
    ]);
  });

  test.each([
    ['12 owners with 12 tasks each', many(144, (i) => ({ owner: `m${i % 12}` })), {}],
    ['13 tasks with max_tasks', many(13), { max_tasks: 13 }],
    ['brackets in an output', after({ outputs: ['app/(shop)/[id]/page.tsx'] }), {}],
    ['a marked side effect', after(effect), {}],
    ['a standalone review', after({ outputs: ['review.md'], standalone: true }), {}],
    ['code that is named review', after({ outputs: ['src/review.ts'] }), {}],
    ['a mission with no files', after({ kind: 'mission', outputs: [] }), {}],
    ["the leader's own pack", after({ owner: 'leader' }), {}],
  ])('%s is accepted with no warning', async (_, tasks, settings) => {
    expect(accepted(await read(tasks, settings)).warnings).toEqual([]);
  });

  test('an imported contract is only warned of shared outputs and stages', async () => {
    const tasks = [
      ...many(13),
      task('again', { depends_on: 't0', outputs: 'src/t0.ts' }),
      task('r', { depends_on: 't0', outputs: 'review.md' }),
    ];
    expect(codes(accepted(await read(tasks, { imported_from: 'tasks.md' })).warnings)).toEqual([
      'duplicate-output',
      'stage-relay',
    ]);
  });
});

describe('warnings', () => {
  test.each([
    [['overlapping-boundaries'], [task('a'), task('b', { allowed_paths: ['src'] })]],
    [[], after({ allowed_paths: ['src'] })],
    [['missing-input'], after({ inputs: ['src/a.ts', 'docs/here.md', 'docs/*.md', 'docs/gone.md'] })],
    [[], [task('a', { allowed_paths: 'gen' }), after({ inputs: ['gen/x.json'] })[1]]],
    [['input-not-dependency'], after({ depends_on: [] })],
    [[], [...after({}), task('c', { depends_on: ['b'], inputs: ['src/a.ts', 'src/b.ts'] })]],
    [['unused-dependency'], after({ inputs: [] })],
    [[], [task('money'), task('tax', { depends_on: 'money', description: 'Add tax to Money' })]],
    [['possible-relay'], after({ description: 'Write the second half of the parser' })],
    [['possible-relay'], after({ outputs: ['docs/code-review.md'] })],
    [['unwritable-output'], after({ outputs: ['troupe.yaml'] })],
    [['unwritable-output'], after({ outputs: ['.task-manifest/findings.md'] })],
  ])('%j: %#', async (expected, tasks) => {
    const root = scratch({ 'docs/here.md': '' });
    expect(codes(accepted(await read(tasks, {}, { root })).warnings)).toEqual(expected);
  });
});

test('the default owner is the member that holds the outputs most closely, else one named after the task', async () => {
  const members = [{ name: 'core', paths: ['src'] }];
  const roster = [
    { name: 'api', paths: ['src/api/**'] },
    { name: 'core', paths: ['docs'] },
  ];
  const tasks = [
    task('a'),
    task('b', { outputs: 'src/api/b.ts' }),
    task('c', { outputs: ['src/c.ts', 'docs/c.md'] }),
    task('d', { outputs: 'docs/d.md' }),
    task('leader', { outputs: 'e' }),
  ];
  const contract = await contractOf(tasks, { members }, { roster });
  expect(contract.tasks.map(({ owner }) => owner)).toEqual(['core', 'api', 'c', 'd', 'leader-owner']);
});
