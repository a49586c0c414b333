import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { manifestFiles } from '../../../src/contract/manifest/manifest.js';
import { contractOf, task } from '../support.js';

const exports = [
  { name: 'add', signature: 'function add(a: Money): Money' },
  { name: 'Unit', signature: 'type Unit = "a" | "b"' },
];
const TASKS = [
  task('money', { outputs: [{ file: 'src/money.ts', exports }], verification: [{ test_passes: 'npm test | tail' }] }),
  task('tax', { depends_on: 'money', allowed_paths: 'src/shared' }),
  task('fees', { depends_on: 'money', allowed_paths: 'src/shared/*.ts', risk_level: 'high' }),
  task('bill', { depends_on: ['money', 'tax'] }),
];

test('the topology shows the graph, batches, critical path, couplings, conflicts and risks', async () => {
  const text = manifestFiles(await contractOf(TASKS)).get('topology.md');
  for (const part of [
    'n0 --> n1',
    '| 2 | `tax`, `fees` |',
    '`money` → `tax` → `bill`',
    '| `money` | `src/money.ts` | `tax`, `fees`, `bill` |',
    '| `tax`, `fees` | `src/shared` | Serialized by a path lock |',
    '3 tasks depend on `src/money.ts`',
    '`money` is a single point of delay',
    '`fees` has the risk level high',
  ]) {
    expect(text).toContain(part);
  }
});

test('a prompt holds the role, both directions, exact signatures, checks and five steps', async () => {
  const files = manifestFiles(await contractOf(TASKS));
  const [money, tax] = [files.get('prompts/task-money.md'), files.get('prompts/task-tax.md')];
  expect(money).toMatch(/^Your ROLE_TYPE is sub-agent\./);
  for (const part of [...exports.map(({ signature }) => signature), 'npm test | tail', '\n5. Report'])
    expect(money).toContain(part);
  for (const part of [
    '- `money`: Make money',
    '- `bill`: Make bill',
    exports[0].signature,
    'Your paths are `src/tax.ts`, `src/shared`.',
  ]) {
    expect(tax).toContain(part);
  }
});

test('Chinese descriptions give a Chinese topology, and one Chinese word does not', async () => {
  const nameFor = async (description) => [...manifestFiles(await contractOf([task('a', { description })])).keys()][0];
  expect(await nameFor('在 src/money.ts 中定义 Money 类型')).toBe('任务拓扑.md');
  expect(await nameFor('Translate the label 保存 on the settings page')).toBe('topology.md');
});

test('ids and descriptions stay text', async () => {
  const id = '../x"] --> `end` | <b>\n```';
  const tasks = [task('a', { id, description: '<script>x</script> | [a](b) **c**' }), task('b', { depends_on: id })];
  const files = manifestFiles(await contractOf(tasks, { project: '<img src=x>' }));
  for (const name of [...files.keys()].slice(1)) expect(name).toMatch(/^prompts\/task-[\w-]+\.md$/);
  const text = files.get('topology.md');
  expect(JSON.stringify(fromMarkdown(text))).not.toMatch(/"type":"(html|link|strong)"/);
  expect(text).toMatch(/^ {2}n0\["[\w./ #;-]+"\]$/m);
  const row = text.split('\n').find((line) => line.includes('script'));
  expect(row.split(/(?<!\\)\|/)).toHaveLength(5);
});

test('the manifest grows in step with the tasks', async () => {
  const size = async (count) => {
    const tasks = Array.from({ length: count }, (_, i) =>
      task(`t${i}`, { depends_on: i ? 't0' : [], allowed_paths: 'src' }),
    );
    return [...manifestFiles(await contractOf(tasks, { max_tasks: count })).values()].join('').length;
  };
  expect(await size(1000)).toBeLessThan(10.5 * (await size(100)));
});

test('a paper is asked for only where somebody reads it', async () => {
  const task = (id, more = {}) => ({ id, description: id, outputs: [`${id}.ts`], ...more });
  const files = manifestFiles(
    await contractOf([
      task('open', { outputs: [{ file: 'open.ts', exports: [{ name: 'add' }] }] }),
      task('judged', { depends_on: ['open'], verification: [{ manual: 'It reads well.' }] }),
      task('plain'),
    ]),
  );
  const papers = (id) => files.get(`prompts/task-${id}.md`).match(/[\w-]+\.md/g);
  expect(['open', 'judged', 'plain'].map(papers)).toEqual([['interface-declaration.md'], ['self-check.md'], null]);
});
