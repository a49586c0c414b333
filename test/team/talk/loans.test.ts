import { expect, test } from 'vitest';
import { changedIn } from '../../scenarios/support.js';
import { members, thinkers, whose } from '../../support/members.js';
import { callTool, inOrder, say, write } from '../../support/model.js';

const files = { 'README.md': '' };
const three = { members: [...members, { name: 'ui', domain: 'the pages', paths: ['ui/**'] }] };
const route = { id: 'route', description: 'Add a route', outputs: [{ file: 'api/route' }], retries: 0 };
const needs = ['db/a', 'db/b', 'ui/c'];
const edits = (...paths) => paths.map((path) => write(path, 'x'));
const borrows = inOrder(...edits('api/route', ...needs), say({ status: 'DONE', needs }));

/** `work` is for whoever is not asked for a loan. */
async function asking(lenders: string[], work = borrows, task: object = route) {
  const { here, model } = await thinkers(
    (turn) => {
      const who = whose(turn.prompt);
      return who === 'db' || who === 'ui'
        ? say({ agree: lenders.includes(who), reply: `So says ${who}.` })
        : work(turn);
    },
    files,
    three,
  );
  const team = await here.team();
  const report = await team.run({ tasks: [task] }, { solo: true });
  return { here, team, report, calls: () => model.prompts.map(whose).sort() };
}

test('each peer is asked once for all its paths, keeps them, and hears what landed there', async () => {
  const { here, team, report, calls } = await asking(['db', 'ui']);
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1, failures: [] }] });
  expect(changedIn(here, report.branch)).toEqual(['api/route', ...needs]);
  expect(calls()).toEqual(['db', 'leaf', 'ui']);
  const [[api], [db]] = await Promise.all([team.members('api'), team.members('db')]);
  expect([api.paths, db.paths]).toEqual([['api/**'], ['db/**']]);
  expect(db.notes.map(({ text }) => text)).toEqual([expect.stringContaining('api borrowed db/a, db/b')]);
});

test('one question covers all that peers keep, prints what settles it, and its yes costs no call', async () => {
  const { here, report, calls } = await asking([]);
  expect(report.tasks[0]).toMatchObject({ waitsFor: 'loan', reason: expect.stringContaining('db/a, db/b, ui/c') });
  const { stdout } = await here.troupe('status');
  for (const text of ['approve route', 'reject route', 'answer --task route', 'So says ui.'])
    expect(stdout).toContain(text);
  expect((await here.troupe('approve', '--json')).json).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(calls()).toEqual(['db', 'leaf', 'ui']);
});

test.each([
  ['Edit them for this task only.', 'accepted'],
  ['No, keep out.', 'failed'],
])('the answer "%s" reaches the worker as it is, and nobody is asked again', async (text, status) => {
  const prompts = [];
  const { team, calls } = await asking(['ui'], (turn) => {
    prompts.push(turn.prompt);
    return borrows(turn);
  });
  expect((await team.answer(text)).status).toBe(status);
  expect(prompts.at(-1)).toContain(text);
  expect(prompts.at(-1)).not.toContain('Rejected');
  expect(calls().filter((who) => who === 'db' || who === 'ui')).toEqual(['db', 'ui']);
});

test("a mission's plan borrows what its leaves name, and is not made again after a yes", async () => {
  const leaves = [{ id: 'all', description: 'Rename it', outputs: ['api/route', ...needs] }];
  const plan = (turn) => (whose(turn.prompt) === 'leaf' ? borrows(turn) : say({ contract: { tasks: leaves } }));
  const { team, report, calls } = await asking(['ui'], plan, { ...route, kind: 'mission' });
  expect(report.tasks[0].reason).toContain('May it change db/a, db/b, for this task only?');
  expect((await team.approve()).status).toBe('accepted');
  expect(calls()).toEqual(['db', 'leaf', 'owner', 'ui']);
});

function disputing() {
  const plan = (turn) => {
    if (whose(turn.prompt) === 'leaf') return inOrder(...edits('api/route', 'db/a'))(turn);
    if (turn.prompt.includes('Just this once'))
      return inOrder(callTool('propose_boundary', { paths: ['db/a'], reason: 'R' }), say({ status: 'DONE' }))(turn);
    return callTool('propose_boundary', { path: 'db/a', reason: 'R' });
  };
  return asking([], plan, { ...route, kind: 'mission' });
}

test('a disputed move prints its commands, goes with its run, and is asked again at a retry', async () => {
  const { here, team } = await disputing();
  const [{ id }] = await team.questions();
  expect((await here.troupe('status')).stdout).toMatch(new RegExp(`approve ${id}.*\n.*reject ${id}`));
  await team.cancel();
  expect(await team.questions()).toEqual([]);
  await team.retry();
  expect(await team.questions()).toMatchObject([{ id }]);
});

test('an answer in words to a disputed move is a loan', async () => {
  const { here, team } = await disputing();
  expect((await here.troupe('answer', 'Just this once', '--json')).json.status).toBe('accepted');
  expect((await team.members('api'))[0].paths).toEqual(['api/**']);
});
