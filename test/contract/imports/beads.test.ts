import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readContractFile, readContractText } from '../../../src/contract/read.js';
import { commandAgent } from '../../support/command-agent.js';
import { commitAll } from '../../support/repository.js';
import { scratch } from '../../support/scratch.js';
import { states, world } from '../../support/world.js';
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

const record = (id, fields, links = {}) => JSON.stringify({ ...JSON.parse(issue(id, links)), ...fields });

test('what beads does not call work is counted, and not imported', async () => {
  const types = ['message', 'agent', 'role', 'rig', 'merge-request', 'molecule', 'event', 'milestone'];
  const marks = [{ ephemeral: true }, { is_template: true }, { pinned: true }, { status: 'pinned' }];
  const others = [...types.map((issue_type) => ({ issue_type })), ...marks, { issue_type: 'message', ephemeral: true }];
  const lines = others.map((fields, i) => record(`x${i}`, fields));
  const reading = accepted(await read([...lines, issue('a', { x11: 'blocks' }), record('b', { issue_type: 'own' })]));
  expect(dependenciesIn(reading)).toEqual({ a: [], b: [] });
  expect(reading.warnings).toEqual([]);
  expect(reading.imported.summary).toMatch(
    /2 open tasks.*0 finished tasks.*no work: 13 records \(agent: 1, .*message: 2/,
  );
  expect(errorsOf(await read([...lines, record('g', { issue_type: 'gate' })]))[0].message).toContain('no work: 14');
});

test("whatever is no work and blocks work is a gate, also for a molecule's steps", async () => {
  const reading = accepted(
    await read([
      record('ci', { issue_type: 'gate', await_type: 'gh:pr', await_id: '42', ephemeral: true }, { mr: 'blocks' }),
      record('mr', { issue_type: 'merge-request' }),
      record('old', { issue_type: 'gate', status: 'closed' }),
      record('mol', { issue_type: 'molecule' }, { ci: 'blocks' }),
      issue('step', { mol: 'parent-child', old: 'blocks' }),
    ]),
  );
  expect(dependenciesIn(reading)).toEqual({ ci: ['mr'], mr: [], step: ['ci'] });
  const gate = (text) => ({
    worker: { type: 'command' },
    checks: [{ kind: 'manual', text: expect.stringMatching(text) }],
  });
  expect(reading.contract.tasks).toMatchObject([
    gate(/awaits gh:pr 42/),
    gate(/merge-request mr/),
    { kind: 'mission' },
  ]);
  expect(accepted(await readContractText(reading.imported.yaml, 'c.yaml')).contract).toEqual(reading.contract);
});

test.each([
  [['approve', 'gate'], 'accepted'],
  [['reject', 'gate', '--reason', 'Not this week.'], 'failed'],
])('a gate waits for a person even with --yes, and no agent sees it: %j', async (act, outcome) => {
  const gate = record('gate', { issue_type: 'gate', await_type: 'human', title: 'Is there a backup?' });
  const place = world({ '.beads/issues.jsonl': `${gate}\n${issue('drop', { gate: 'blocks' })}\n` });
  const agent = commandAgent(
    place,
    `if (role === 'reviewer') return { verdict: 'pass' };
    if (role !== 'leaf') return { status: 'DONE', needs: ['drop.sql'] };
    write('drop.sql', 'drop table old;');
    return { status: 'DONE' };`,
  );
  writeFileSync(join(place.dir, 'troupe.yaml'), JSON.stringify({ ...agent.settings, review: true }));
  commitAll(place.dir);
  const waiting = await place.troupe('run', '.beads/issues.jsonl', '--yes', '--json');
  expect([waiting.code, states(waiting.json), agent.calls()]).toEqual([3, { gate: 'waiting', drop: 'pending' }, []]);
  const resumed = await place.troupe('resume', '--yes');
  expect([resumed.code, agent.calls()]).toEqual([3, []]);
  expect(resumed.stdout).toMatch(/Is there a backup\?.*troupe approve gate/s);
  const { json } = await place.troupe(...act, '--json');
  expect(states(json)).toEqual({ gate: outcome, drop: outcome === 'accepted' ? 'accepted' : 'blocked' });
  expect(agent.calls().filter(({ task }) => task !== 'drop')).toEqual([]);
});

test.each([
  ['issues.json', (issues) => JSON.stringify(issues, null, 2)],
  ['issues.jsonl', (issues) => JSON.stringify(issues)],
  ['list.json', (data) => JSON.stringify({ schema_version: 1, data })],
])('%s with one array reads as the lines do', async (file, write) => {
  const reading = await readContractText(write(LINES.map((line) => JSON.parse(line))), file);
  expect(accepted(reading).contract).toEqual(accepted(await read(LINES)).contract);
});

test('in an array, a link may be the other issue, and a fault has its line', async () => {
  const shown = record('b', { dependencies: [{ id: 'a', title: 'A', dependency_type: 'blocks' }] });
  expect(dependenciesIn(await readContractText(`[${issue('a')},\n${shown}]`, 'a.json'))).toEqual({ a: [], b: ['a'] });
  expect(errorsOf(await readContractText(`[${issue('a')},\n${shown},\n{"id": 1}]`, 'a.json'))).toMatchObject([
    { code: 'unreadable-task', line: 3 },
  ]);
});

test('a file that is missing, empty, finished or perhaps stale is met with the command that exports', async () => {
  const dir = join(scratch({ '.beads/config.yaml': '' }), '.beads');
  const command = `bd export -o ${dir}/issues.jsonl`;
  for (const path of [dir, join(dir, 'issues.jsonl')]) await expect(readContractFile(path)).rejects.toThrow(command);
  for (const lines of [[], [issue('a', {}, 'closed')]])
    expect(errorsOf(await read(lines))[0].message).toContain('bd export -o issues.jsonl');
  expect(accepted(await read(LINES)).imported.summary).toContain('bd export -o issues.jsonl');
});
