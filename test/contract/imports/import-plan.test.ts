import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readContractText } from '../../../src/contract/read.js';
import { scratch } from '../../support/scratch.js';
import { accepted, errorsOf, seeded } from '../support.js';

test.each([
  ['todo.md', '# Shopping\n\n- [ ] Milk\n'],
  ['tasks.json', '{ "name": "x" }'],
  ['notes.txt', 'a: b: c'],
  ['issues.jsonl', '{"a":1}\n{"a":2}\n'],
])('%s of no known kind is refused with the kinds that are read', async (file, text) => {
  expect(errorsOf(await readContractText(text, file))).toMatchObject([
    { code: 'unknown-plan', message: expect.stringMatching(/Task Master.*beads.*Spec Kit.*Kiro/) },
  ]);
});

test('a finished plan says so', async () => {
  expect(errorsOf(await readContractText('- [x] T001 Done\n', 'tasks.md'))[0].message).toContain('no open tasks');
});

test('a member of troupe.yaml keeps its settings when a phase has its name', async () => {
  const root = scratch({ 'troupe.yaml': 'members: [{ name: setup, agent: codex }]' });
  const { contract } = accepted(await readContractText('## Setup\n- [ ] T1 One\n- [ ] T2 Two\n', 'tasks.md', { root }));
  expect(contract.settings.members).toEqual([{ name: 'setup', agent: 'codex', paths: [] }]);
});

test('every open task of a Markdown plan is imported, in a contract that reads back the same', async () => {
  const words = fc.array(
    fc.constantFrom('Add', 'in', 'src/a.ts', '../x.md', 'C:\\a\\', '`', '*', '"', ': ', '#', '测试', 'lib/', '(', '/'),
    { maxLength: 6 },
  );
  const lines = fc.array(fc.record({ open: fc.boolean(), heading: fc.boolean(), words }), { maxLength: 8 });
  const property = fc.asyncProperty(lines, fc.boolean(), async (drawn, isKiro) => {
    const tasks = [{ open: true, heading: false, words: [] }, ...drawn].map((task, i) => ({
      ...task,
      id: isKiro ? `${i >> 1}.${i}` : `T${i}`,
    }));
    const text = tasks.map(
      (t) =>
        `${t.heading ? `\n## ${t.words.join(' ')}\n` : ''}- [${t.open ? ' ' : 'x'}] ${t.id} Do ${t.words.join(' ')}`,
    );
    const { contract, imported } = accepted(await readContractText(text.join('\n'), 'tasks.md', { solo: true }));
    expect(contract.tasks.map(({ id }) => id)).toEqual(tasks.filter(({ open }) => open).map(({ id }) => id));
    expect(accepted(await readContractText(imported.yaml, 'c.yaml', { solo: true })).contract).toEqual(contract);
  });
  await fc.assert(property, { ...seeded, numRuns: 80 });
});
