import { expect, onTestFinished, test } from 'vitest';
import { openSession } from '../../../src/session/session.js';
import { contradict, covers } from '../../../src/store/memory/likeness.js';
import { Memory, ROOM } from '../../../src/store/memory/memory.js';
import { Notes } from '../../../src/store/memory/notes.js';
import { commandAgent } from '../../support/command-agent.js';
import { configure, members } from '../../support/members.js';
import { commitAll, git } from '../../support/repository.js';
import { writeFiles } from '../../support/scratch.js';
import { troupeScript, world } from '../../support/world.js';

test("what a leaf learned is in its owner's next pack after every process was stopped, marked by what became of the work", async () => {
  const here = world({ 'api/rates.ts': 'export {};\n' });
  const agent = commandAgent(
    here,
    `write('api/' + task, task);
    return { status: 'DONE', learned: task === 'first' ? ['rates.ts is generated.', 'Rounding is half up.'] : [] };`,
  );
  const contract = (id) => ({
    ...agent.settings,
    members,
    tasks: [{ id, description: id, outputs: [{ file: `api/${id}` }] }],
  });
  const first = (await here.troupe('run', here.contract(contract('first')), '--solo', '--json')).json;
  const source = `task first of run ${first.run}`;

  const team = await here.team();
  const second = await team.run(contract('second'), { solo: true });
  const { pack, prompt } = agent.calls()[1];
  expect(pack.notes).toContain(`rates.ts is generated. (${source}; that work was never applied)`);
  expect(prompt).toContain('Rounding is half up.');
  expect(second.status).toBe('accepted');

  const marks = async () => (await team.members('api'))[0].notes.map(({ unapplied, changed }) => [unapplied, changed]);
  await team.apply({ run: first.run });
  expect(await marks()).toEqual([
    [false, []],
    [false, []],
  ]);
  writeFiles(here.dir, { 'api/rates.ts': 'export const rate = 1;\n', 'api/first': 'changed' });
  commitAll(here.dir);
  expect(await marks()).toEqual([
    [false, ['api/rates.ts']],
    [false, ['api/first']],
  ]);
  expect((await here.troupe('members', 'api')).stdout).toContain(`(${source}; api/rates.ts changed since)`);
});

test('a person adds and removes notes', async () => {
  const here = world();
  configure(here, { members });
  const team = await here.team();
  const { note } = (await here.troupe('remember', 'api', 'Amounts', 'are cents.', '--json')).json;
  expect(note).toMatchObject({
    text: 'Amounts are cents.',
    source: 'person',
    commit: git(here.dir, 'rev-parse', 'HEAD'),
  });
  await team.remember('api', 'Another.');
  expect(await here.troupe('forget', 'api', note.id)).toMatchObject({ code: 0 });
  await expect(team.forget('api', note.id)).rejects.toThrow('api has no note');
  await expect(team.remember('api', ' ')).rejects.toThrow('empty');
  await expect(team.remember('apo', 'Lost?')).rejects.toThrow('Did you mean "api"');
  const leaf = here.startNode([troupeScript, 'remember', 'db', 'Psst'], { env: { TROUPE_ROLE: 'leaf' } });
  expect(await leaf.ended).toMatchObject({ code: 2, stderr: expect.stringContaining('only to its dispatcher') });
  await team.forget('api', 'Another.');
  expect((await team.members('api'))[0].notes).toEqual([]);
});

test("of 10,000 notes, those that bear on a subject and a person's latest are chosen, within a fixed size", async () => {
  const session = await openSession(world());
  try {
    const notes = new Notes(session.bus.store);
    const add = (text, more = {}) => notes.add('api', { text, source: 'a task', commit: null, ...more });
    await add('Never touch the lockfile.', { byPerson: true });
    await add('退款金额以负数存储。');
    const { id } = await add('parseInvoices drops archived rows.');
    for (let n = 0; n < 10_000; n += 500)
      await Promise.all(Array.from({ length: 500 }, (_, more) => add(`Fact ${n + more} is about the widget.`)));
    await add(`Archived ${'very '.repeat(20_000)}long.`);

    const memory = new Memory(notes, session.home);
    const chosen = async (subject) => (await memory.bearingOn('api', subject, ROOM.prompt)).join('\n');
    const english = await chosen('Is an archived invoice in the export?');
    expect(english).toMatch(/^Never touch the lockfile.*parseInvoices drops/s);
    expect(english.length).toBeLessThanOrEqual(ROOM.prompt);
    expect(english).not.toContain('退款');
    expect(await chosen('怎么处理退款？')).toContain('退款金额');
    await notes.remove('api', id);
    expect(await chosen('archived invoice')).not.toContain('parseInvoices');
  } finally {
    await session.close();
  }
});

test.each([
  ['Amounts are whole cents.', 'amounts are always in whole cents', 'repeat'],
  ['Run the generator after a rename.', 'Run the README generator after a rename.', 'repeat'],
  ['Amounts are in cents.', 'Amounts are in euros.', 'contradiction'],
  ['The server listens on port 80.', 'The server listens on port 8080.', 'contradiction'],
  ['Edit shipped migrations.', "Don't edit shipped migrations.", 'contradiction'],
  ['Use tabs, not spaces.', 'Use spaces, not tabs.', 'contradiction'],
  ['Build the parser before the lexer.', 'Build the lexer before the parser.', undefined],
  ['The users table has an index on email.', 'The orders table has an index on email.', undefined],
  ['Retry a failed upload.', 'Retry a failed upload 3 times.', undefined],
  ['Never edit the lockfile.', 'Never edit the changelog.', undefined],
])('"%s" beside "%s": %s', (a, b, expected) => {
  expect([covers(b, a), contradict(a, b), contradict(b, a)]).toEqual(
    ['repeat', 'contradiction', 'contradiction'].map((kind) => kind === expected),
  );
});

test("repeats are merged under their old ids, contradictions are shown on both, and a person's note stays as it was", async () => {
  const here = world();
  configure(here, { members });
  const team = await here.team();
  const session = await openSession(here);
  onTestFinished(() => session.close());
  const notes = new Notes(session.bus.store);
  const memory = new Memory(notes, session.home);
  const learn = async (member, text, more = {}) =>
    (await memory.keep(member, [text], { source: 'a task', ...more }))[0];
  const listed = async (member) => (await team.members(member))[0].notes;

  const first = await learn('api', 'Run the generator after a rename.');
  await learn('api', 'Run the README generator after a rename.');
  expect(await listed('api')).toMatchObject([{ text: 'Run the README generator after a rename.' }]);
  const { id } = await learn('api', 'Renames need `npm run docs`.', { replaces: 'Run the README' });
  expect(await team.forget('api', first.id)).toMatchObject({ id });
  expect(await listed('api')).toEqual([]);

  await learn('db', 'Tests need the staging database running locally.');
  const corrected = await learn('db', 'Tests need the database running locally.', { replaces: 'Tests need' });
  expect(await listed('db')).toMatchObject([{ text: 'Tests need the database running locally.' }]);
  await team.forget('db', corrected.id);

  const persons = await team.remember('api', 'Amounts are in whole cents.');
  const stored = await notes.of('api');
  await learn('api', 'Amounts are always in whole cents.');
  const euros = await learn('db', 'Amounts are in whole euros.');
  expect(await notes.of('api')).toEqual(stored);
  expect((await listed('db'))[0].contradicts).toEqual([{ id: persons.id, text: persons.text }]);
  expect((await here.troupe('members', 'api')).stdout).toContain('may contradict "Amounts are in whole euros."');
  await team.forget('db', euros.id);
  await learn('api', 'Money is a float.', { replaces: 'Amounts are' });
  expect(await listed('api')).toMatchObject([{ text: persons.text, contradicts: [{ text: 'Money is a float.' }] }, {}]);
});

test("a peer's note is found by subject and by path, and the leader's own words reach everyone", async () => {
  const here = world({ 'shared/money.ts': '' });
  configure(here, { members });
  const session = await openSession(here);
  onTestFinished(() => session.close());
  const memory = new Memory(new Notes(session.bus.store), session.home);
  await memory.keep('db', ['money.ts is generated.', 'Archived invoices keep their number.', 'Indexes are slow.'], {
    source: 'a task',
  });
  await (await here.team()).remember('leader', 'Write British English.');
  const chosen = (subject, paths) => memory.bearingOn('api', subject, ROOM.pack, paths);
  const words = "Write British English. (leader's note, person)";

  expect(await chosen('Export an archived invoice')).toEqual([
    words,
    "Archived invoices keep their number. (db's note, a task)",
  ]);
  expect(await chosen('Round up', ['shared/**'])).toEqual([words, "money.ts is generated. (db's note, a task)"]);
  expect(await memory.search('api', 'shared/')).toEqual(["money.ts is generated. (db's note, a task)"]);
});
