import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { world, writes } from '../support/world.js';
import { byId, checks, fileAt, guarded, task, traces } from './support.js';

type Guarded = ReturnType<typeof guarded>;

function userCommits({ dir, allow }: Guarded, files: Record<string, string>) {
  return allow(() => {
    writeFiles(dir, files);
    return commitAll(dir);
  });
}

const userWrites = ({ dir, allow }: Guarded, files: Record<string, string>) => allow(() => writeFiles(dir, files));
const userTypes = ({ dir, allow }: Guarded, ...args: string[]) => allow(() => git(dir, ...args));

test('what `apply` delivers was checked with the work merged meanwhile, and conflicts go to their owner', async () => {
  const here = guarded({ name: 'old\n', list: 'start\n', notes: '' });
  const agent = commandAgent(
    here,
    `if (task === 'call') sh('cp name call');
    else if (attempt === 1) fs.appendFileSync('list', 'theirs\\n');
    else write('list', fs.readFileSync('list', 'utf8').replace(/^[<=>|]{7}.*\\n/gm, ''));`,
  );
  const team = await here.team();
  await team.run({ ...agent.settings, tasks: [task('call', 'call', checks('cmp name call')), task('list', 'list')] });
  const mine = await userCommits(here, { name: 'new\n', list: 'start\nmine\n' });

  const short = await here.troupe('update', '--json', '--budget', '1k');
  expect([short.code, byId(short.json).list.waitsFor]).toEqual([3, 'budget']);
  const updated = await here.troupe('resume', '--json', '--budget', '1m');
  expect(updated.code).toBe(0);
  expect(fileAt(here, updated.json.head, 'call')).toBe('new');
  expect(fileAt(here, updated.json.head, 'list').split('\n').sort()).toEqual(['mine', 'start', 'theirs']);

  await userCommits(here, { later: 'later' });
  await userWrites(here, { notes: 'uncommitted' });
  const { code, json } = await here.allow(() => here.troupe('apply', '--json'));
  expect([code, json.applied, git(here.dir, 'rev-parse', 'main')]).toEqual([0, true, json.commits.at(-1).commit]);
  expect(git(here.dir, 'merge-base', mine, 'main')).toBe(mine);
  const trees = json.checks.head.evidence.map(({ tree }) => tree);
  expect([...new Set(trees)]).toEqual([git(here.dir, 'rev-parse', 'main^{tree}')]);
  expect(readFileSync(join(here.dir, 'notes'), 'utf8')).toBe('uncommitted');
});

test('`apply` changes nothing while the merged tree fails or a file is in the way, and works once that is mended', async () => {
  const here = guarded({ health: 'good\n', limit: '1\n' });
  const team = await here.team();
  const one = writes('one', 'one', { retries: 0, ...checks('grep 1 limit') });
  await team.run({ ...checks('grep good health'), tasks: [one] }, { solo: true });
  const refused = () => team.apply().catch((error) => error);

  await userCommits(here, { health: 'bad\n' });
  expect(await refused()).toMatchObject({ applied: false, reason: expect.stringContaining('grep good health') });
  await userCommits(here, { health: 'good\n', limit: '2\n' });
  expect(byId(await refused()).one).toMatchObject({ state: 'failed', reason: expect.stringContaining('grep 1') });

  await userTypes(here, 'checkout', '-qb', 'mended');
  await userCommits(here, { limit: '1\n' });
  await userWrites(here, { one: 'mine' });
  expect(await refused()).toMatchObject({ code: 'checkout-in-the-way' });
  await userTypes(here, 'clean', '-qf', 'one');
  for (const [begin, end] of [
    ['bisect start', 'bisect reset'],
    ['-c sequence.editor=echo\tbreak> rebase -i HEAD^', 'rebase --abort'],
  ]) {
    await userTypes(here, ...begin.split(' '));
    expect(await refused()).toMatchObject({ code: 'git-under-way' });
    await userTypes(here, ...end.split(' '));
  }
  expect(await here.allow(() => team.apply())).toMatchObject({ applied: true });
  expect(readFileSync(join(here.dir, 'one'), 'utf8')).toBe('one\n');
});

test('an update tries a failed task again by itself, though its caller is gone', async () => {
  const here = guarded({ limit: '1\n' });
  const team = await here.team();
  const { run } = await team.run(
    { tasks: [writes('one', 'one', { retries: 0, ...checks('grep 1 limit') })] },
    { solo: true },
  );
  await userCommits(here, { limit: '2\n' });
  expect((await team.update()).status).toBe('failed');
  await userCommits(here, { limit: '1\n' });

  const updating = team.update({ onEvent: ({ type }) => type === 'run.running' && team.close() });
  await expect(updating).rejects.toThrow();
  await team.close();
  const next = await here.team();
  expect((await next.resume({ run })).status).toBe('accepted');
});

test('a command that one update broke gets the conflict of the next, and does its task again on top', async () => {
  const here = guarded({ list: 'start\n', limit: '1\n' });
  const team = await here.team();
  const list = task('list', 'list', { run: 'echo theirs >> list', retries: 0, ...checks('grep 1 limit') });
  await team.run({ tasks: [list] }, { solo: true });
  await userCommits(here, { limit: '2\n' });
  expect((await team.update()).status).toBe('failed');
  await expect(team.apply()).rejects.toThrow('is not accepted');
  await userCommits(here, { limit: '1\n', list: 'start\nmine\n' });
  expect(await here.allow(() => team.apply())).toMatchObject({ applied: true });
  expect(readFileSync(join(here.dir, 'list'), 'utf8')).toBe('start\nmine\ntheirs\n');
});

test("a user's file where the run made a folder is kept, and the conflict goes to the folder's owner", async () => {
  const here = guarded();
  const team = await here.team();
  await team.run({ tasks: [writes('deep', 'x/y', { retries: 0 }), writes('last', 'z', { depends_on: ['deep'] })] });
  await userCommits(here, { x: 'mine' });
  const report = await team.apply();
  expect(report).toMatchObject({ applied: false, tasks: [{ state: 'failed' }, { state: 'accepted', attempts: 1 }] });
  expect(readFileSync(join(here.dir, 'x'), 'utf8')).toBe('mine');
});

test("a run waits while the user has its branch checked out, and never moves the user's files", async () => {
  const here = guarded();
  const held = await gate();
  const team = await here.team();
  const running = team.run({ tasks: [task('one', 'one', { run: `${held.wait}; touch one` })] }, { solo: true });
  await held.reached();
  await userTypes(here, 'checkout', '-q', (await team.status()).branch);
  held.open();
  expect(await running).toMatchObject({ status: 'waiting', reason: expect.stringContaining('is checked out') });
  await userTypes(here, 'checkout', '-q', 'main');
  expect((await team.resume()).status).toBe('accepted');
});

test('a side effect whose file is in conflict waits for a person, and is repeated only when told to', async () => {
  const here = guarded({ changes: 'start\n' });
  const team = await here.team();
  const run = 'echo published >> "$OUTSIDE/effects"; echo release >> changes';
  await team.run(
    { tasks: [task('release', 'changes', { description: '[side-effect] Publish', run })] },
    { solo: true },
  );
  await userCommits(here, { changes: 'start\nmine\n' });

  expect(await team.apply()).toMatchObject({
    status: 'waiting',
    applied: false,
    tasks: [{ waitsFor: 'repeat', reason: expect.stringMatching(/conflicts.*repeat its side effect/) }],
  });
  expect(traces(here, 'effects')).toHaveLength(1);
  expect(fileAt(here, (await team.retry('release')).head, 'changes')).toBe('start\nmine\nrelease');
});

test('an update that cannot be made says why', async () => {
  const here = guarded({ list: 'start\n' });
  const team = await here.team();
  const { run } = await team.run({ tasks: [writes('one')] }, { solo: true });
  await userCommits(here, { later: 'later' });
  // A ref cannot be written where another has it as a folder.
  const inTheWay = (n: number) => `refs/troupe/${run}/@queue-${n}/x`;
  const taken = git(here.dir, 'for-each-ref', 'refs/troupe');
  for (const n of [1, 2, 3, 4, 5, 6].filter((n) => !taken.includes(`@queue-${n}`)))
    await userTypes(here, 'update-ref', inTheWay(n), 'HEAD');
  await expect(team.apply()).rejects.toMatchObject({
    code: 'update-failed',
    message: expect.stringContaining('@queue'),
  });
});

test('after the branch was deleted, each refusal of `apply` names the way on', async () => {
  const here = world();
  const team = await here.team();
  const { run, branch, head } = await team.run({ tasks: [writes('one')] }, { solo: true });
  git(here.dir, 'branch', '-D', branch);
  writeFiles(here.dir, { later: 'later' });
  commitAll(here.dir);
  expect(await team.apply()).toMatchObject({ applied: false, reason: expect.stringContaining('git branch') });
  git(here.dir, 'branch', branch, head);
  await expect(team.apply()).rejects.toThrow(`troupe resume ${run}`);
  await team.resume({ run });
  expect(await team.apply()).toMatchObject({ applied: true });
});
