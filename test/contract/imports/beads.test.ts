import { expect, test } from 'vitest';
import { readContractText } from '../../../src/contract/read.js';
import { accepted, codes, dependenciesIn, errorsOf } from '../support.js';

const issue = (id, links = {}, status = 'open') => {
  const dependencies = Object.entries(links).map(([other, type]) => ({ issue_id: id, depends_on_id: other, type }));
  return JSON.stringify({ id, title: `Issue ${id}`, status, dependencies });
};
const LINES = [
  issue('my-app-3', { 'my-app-1': 'parent-child', 'my-app-1.1': 'blocks', 'my-app-9': 'blocks' }),
  issue('my-app-1', { 'my-app-2': 'blocks' }),
  issue('my-app-1.1', { 'my-app-3': 'related' }, 'in_progress'),
  issue('my-app-2'),
  issue('my-app-4', { 'my-app-1': 'waits-for' }),
  issue('my-app-9', {}, 'closed'),
  issue('my-app-10', {}, 'tombstone'),
  '{"_type":"memory","key":"k","value":"v"}',
];
const read = (lines) => readContractText(`${lines.join('\r\n')}\r\n\r\n`, 'issues.jsonl');

test('each kind of dependency means what it does in beads', async () => {
  const reading = accepted(await read(LINES));
  expect(dependenciesIn(reading)).toEqual({
    'my-app-1': ['my-app-1.1', 'my-app-2', 'my-app-3'],
    'my-app-1.1': ['my-app-2'],
    'my-app-2': [],
    'my-app-3': ['my-app-1.1', 'my-app-2'],
    'my-app-4': ['my-app-1.1', 'my-app-3'],
  });
  expect(reading.contract.tasks.map(({ owner }) => owner.at(-1))).toEqual(['1', '1', '2', '1', '4']);
  expect(reading.imported.summary).toMatch(/2 finished tasks.*1 link/);
});

test('an epic and its children may block each other either way', async () => {
  expect(dependenciesIn(await read([issue('e', { 'e.1': 'blocks' }), issue('e.1'), issue('e.2')]))).toEqual({
    e: ['e.1', 'e.2'],
    'e.1': [],
    'e.2': [],
  });
  expect(dependenciesIn(await read([issue('e'), issue('e.1', { e: 'blocks' })]))).toEqual({ e: [], 'e.1': ['e'] });
});

test('what a contract cannot say is reported', async () => {
  const { warnings } = await read([issue('a', { gone: 'blocks' }), issue('b', { a: 'conditional-blocks' })]);
  expect(codes(warnings)).toEqual(['unknown-dependency', 'unread-dependency']);
});

test('a line that cannot be read is named', async () => {
  expect(errorsOf(await read(['<<<<<<< HEAD', ...LINES]))).toMatchObject([{ code: 'unreadable-task', line: 1 }]);
});
