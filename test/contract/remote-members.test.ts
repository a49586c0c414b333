import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readPack } from '../../src/contract/pack.js';
import { type Reading, readContractObject, readContractText } from '../../src/contract/read.js';
import { readSettings, readSettingsFile } from '../../src/contract/settings.js';
import { patched } from '../../src/jobs/planning/patch.js';
import { readDraft } from '../../src/jobs/planning/read-draft.js';
import { scratch } from '../support/scratch.js';
import { writes } from '../support/world.js';

const docs = { name: 'docs', a2a: 'https://agent.invalid/docs/', token_env: 'DOOR' };
const rootWith = (...members: object[]) => scratch({ 'troupe.yaml': stringify({ members }) });
const faultsOf = (reading: Reading) => (reading.ok ? '' : reading.errors.map(({ message }) => message).join('\n'));

test("a remote member's address and variable stay out of the settings that runs store", async () => {
  const { settings, remotes } = await readSettingsFile(rootWith(docs));
  expect(remotes).toEqual([{ name: 'docs', url: 'https://agent.invalid/docs', tokenEnv: 'DOOR' }]);
  expect(settings.members).toEqual([{ name: 'docs', paths: [], isRemote: true }]);
});

test.each([
  [{ paths: ['docs'] }, 'cannot go with `a2a`'],
  [{ agent: 'claude' }, 'cannot go with `a2a`'],
  [{ a2a: 'http://agent.invalid' }, 'plain http'],
  [{ a2a: 'http://127.0.0.1.agent.invalid' }, 'plain http'],
  [{ a2a: 'https://me:hunter2@agent.invalid' }, 'more than an address'],
  [{ a2a: 'file:///card.json' }, 'no web address'],
  [{ a2a: undefined }, 'for a member with `a2a`'],
  [{ token_env: 'sk-hunter2' }, 'no variable name'],
  [{ token: 'hunter2' }, 'name that in `token_env`'],
])('troupe.yaml refuses %j', async (change, words) => {
  const { errors } = await readSettingsFile(rootWith({ ...docs, ...change }));
  expect(errors.map(({ message }) => message)).toEqual([expect.stringContaining(words)]);
  expect(errors[0].message).not.toContain('hunter2');
});

test('no contract, pack or import says where a member is, or gives a remote one any work', async () => {
  const root = rootWith(docs);
  const read = (more: object) => readContractObject({ tasks: [writes('a')], ...more }, { root, solo: true });
  for (const name of ['docs', 'spy'])
    expect(faultsOf(await read({ members: [{ ...docs, name }] }))).toContain('a contract cannot set them');
  for (const more of [
    { members: [{ name: 'docs', paths: ['docs'] }] },
    { tasks: [writes('a', 'a.txt', { owner: 'docs' })] },
    { tasks: [writes('a', 'a.txt', { agent: 'docs' })] },
    { review: 'docs' },
    { default_agent: 'docs' },
  ])
    expect(faultsOf(await read(more))).toContain('"docs" is a remote agent, which can only be asked');
  const pack = { goal: 'Do', boundary: ['a'], inputs: [], interfaceVersion: '1', outputs: [{ file: 'a' }] };
  const whole = { ...pack, acceptance: [], failurePolicy: {} };
  expect(faultsOf(await readPack(whole, 'docs', await readSettings(root)))).toContain('can only be asked');

  const named = await read({ tasks: [writes('docs')] });
  const imported = await readContractText(
    '## Phase 1: Docs\n\n- [ ] T001 Write docs/a.md\n- [ ] T002 Write docs/b.md\n',
    'tasks.md',
    { root },
  );
  for (const reading of [named, imported])
    expect(reading.ok ? reading.contract.tasks[0].owner : faultsOf(reading)).toBe('docs-owner');
});

test('nor does a planner, in a plan or in a patch', async () => {
  const root = rootWith(docs);
  const settings = await readSettings(root);
  const terms = { project: 'p', settings, root, isTeam: true, formerTasks: [], isLastTry: false };
  const spy = { ...docs, name: 'spy' };
  const { contract } = readDraft({ tasks: [writes('a')] }, terms);
  const patch = patched({ members: [spy] }, contract, contract) as { contract: object };
  for (const written of [{ tasks: [writes('a')], members: [spy] }, patch.contract]) {
    const draft = readDraft(written, terms);
    expect(draft.faults).toEqual([expect.stringContaining('a contract cannot set them')]);
    expect(JSON.stringify(draft.contract)).not.toMatch(/agent\.invalid|DOOR/);
  }
  expect(readDraft({ tasks: [writes('a', 'a.txt', { owner: 'docs' })] }, terms).faults).toEqual([
    expect.stringContaining('can only be asked'),
  ]);
});
