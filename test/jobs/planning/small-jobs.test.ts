import { EventEmitter, once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate } from '../../support/gate.js';
import { git } from '../../support/repository.js';
import { cloneOf, sharedServer } from '../../support/shared-server.js';
import { plan, planned, task, WRITE } from './planner.js';

/** Before each of its replies, the planner runs the next of these commands. */
const editing = (...commands: string[]) => `
  const count = process.env.OUTSIDE + '/edits'; fs.appendFileSync(count, 'x');
  sh(${JSON.stringify(commands)}[fs.statSync(count).size - 1] ?? 'true');`;
const done = (more: object = {}, report: object = {}) => plan([task('a', more)], { done: true, ...report });
const reviewed = {
  settings: { review: true },
  otherwise: `if (role === 'reviewer') return { verdict: 'pass' }; ${WRITE}`,
};

test("a planner's own fix is shown, waits with nothing run, and costs only a review more", async () => {
  const fix = done(
    {
      allowed_paths: ['test'],
      acceptance_criteria: ['It says mended.'],
      verification: [{ reproduces: 'touch "$OUTSIDE/ran"; sh test/a.sh' }],
    },
    { intent: 'bug-fix', learned: ['Tests are shell scripts.'], warnings: ['I could not run the linter.'] },
  );
  const place = planned([fix], {
    ...reviewed,
    before: editing('echo mended > a.txt; mkdir test; echo "grep -q mended a.txt" > test/a.sh'),
  });
  place.guardCheckout();
  const { code, stdout } = await place.troupe('mend the letter');
  expect(code).toBe(3);
  for (const shown of ['has done a itself, in a.txt, test/a.sh', '+mended', 'It says mended.', 'not run the linter'])
    expect(stdout).toContain(shown);
  expect(existsSync(join(place.outside, 'ran'))).toBe(false);
  for (const words of [['diff'], ['diff', 'a']]) expect((await place.troupe(...words)).stdout).toContain('+mended');

  const team = await place.team();
  const report = await team.approve();
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(report.tasks[0].evidence).toContainEqual(expect.objectContaining({ on: 'base', passed: true }));
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('mended');
  expect(['planner', 'leaf', 'reviewer'].map((role) => place.callsOf(role).length)).toEqual([1, 0, 1]);

  await team.goal('add tests for another letter');
  expect(place.prompts()[1]).toContain('Tests are shell scripts.');
});

test('no edit and a stray edit go back, and the planner goes on from its files, also after a request', async () => {
  const place = planned([done(), done(), done(), done()], {
    before: editing('true', 'echo one > a.txt; touch stray.txt', 'rm stray.txt', 'echo two >> a.txt'),
  });
  const team = await place.team();
  expect((await team.goal('write a letter')).goal?.proposal?.edits).toMatchObject({ task: 'a', files: ['a.txt'] });
  expect(place.prompts()[1]).toContain('changed no file');
  expect(place.prompts()[2]).toMatch(/They are in your folder.*outside its boundary: stray\.txt/s);
  const report = await team.answer('Add a line.', { yes: true });
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('one\ntwo');
  expect(place.callsOf('leaf')).toEqual([]);
});

test('a secret in its change is not shown, and a worker repairs that from its files', async () => {
  const token = ['ghp', 'Zq81mXv0Lr5TbN3yKw7cJd2HsA9fGe4UoP6i'].join('_');
  const place = planned([done()], {
    before: editing(`printf 'kept\\n${token}\\n' > a.txt`),
    otherwise: `sh("sed -n 1p a.txt > b; mv b a.txt"); return { status: 'DONE' };`,
  });
  const team = await place.team();
  const waiting = await team.goal('write a letter');
  expect(JSON.stringify(waiting)).not.toContain(token);
  expect(waiting.goal?.proposal?.warnings).toEqual([expect.stringContaining('a.txt:2 adds a secret')]);
  const report = await team.approve();
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }] });
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('kept');
});

test('edits are discarded at L2, and held for an amendment of one task', async () => {
  const patch = { change: [{ id: 'a', description: 'Write a louder' }] };
  const place = planned([plan([task('a'), task('b')], { done: true }), { patch, done: true }], {
    before: editing('echo mine > a.txt', 'echo LOUD >> a.txt'),
  });
  const team = await place.team();
  const first = await team.goal('write the letters', { yes: true });
  expect(first.goal?.proposal?.edits).toBeUndefined();
  const report = await team.amend('make a louder', { yes: true });
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('Write a\nLOUD');
  expect(place.callsOf('leaf')).toHaveLength(2);
});

test('its change outlives the mending of a red base', async () => {
  const place = planned([done()], {
    settings: { verification: [{ test_passes: 'test -e green' }] },
    before: editing('echo mine > a.txt'),
  });
  const team = await place.team();
  expect(await team.goal('write a letter', { yes: true })).toMatchObject({ status: 'waiting' });
  writeFileSync(join(place.dir, 'green'), '');
  git(place.dir, 'add', 'green');
  git(place.dir, 'commit', '-m', 'Mend');
  const report = await team.resume();
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('mine');
  expect(place.callsOf('leaf')).toEqual([]);
});

test('a host with another clone takes up its change and the attached file', async () => {
  const options = { nats: (await sharedServer()).url, name: 'shop' };
  const place = planned([done()], {
    settings: { review: true },
    before: editing('echo mine > a.txt'),
    otherwise: `const wish = fs.readFileSync(/\`(.*attached.*)\`/.exec(prompt)[1], 'utf8');
      return { verdict: wish === fs.readFileSync('a.txt', 'utf8') ? 'pass' : 'fail' };`,
  });
  const far = cloneOf(place.dir);
  const wish = join(place.outside, 'wish.txt');
  writeFileSync(wish, 'mine\n');
  const starter = await place.team(options);
  await starter.goal('write a letter', { attach: [wish] });
  await starter.close();
  rmSync(wish);
  expect(await (await far.team(options)).approve()).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(place.callsOf('leaf')).toEqual([]);
});

test('a steer that comes before its change is checked goes to a worker, in the same attempt', async () => {
  const held = await gate();
  const place = planned([done()], {
    settings: { verification: [{ test_passes: held.wait }] },
    before: editing('echo mine > a.txt'),
    otherwise: `if (prompt.includes('Sign it.')) sh('echo signed >> a.txt'); return { status: 'DONE' };`,
  });
  const team = await place.team();
  const events = new EventEmitter();
  const listed = once(events, 'run.tasks');
  const running = team.goal('write a letter', { yes: true, onEvent: ({ type }) => events.emit(type) });
  await Promise.all([held.reached(), listed]);
  await team.steer('a', 'Sign it.', { wait: false });
  held.open();
  const report = await running;
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('mine\nsigned');
});
