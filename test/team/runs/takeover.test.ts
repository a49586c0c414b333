import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { commandAgent, shellAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { git } from '../../support/repository.js';
import { cloneOf, sharedServer } from '../../support/shared-server.js';
import { states, world, writes } from '../../support/world.js';

const task = (id: string, more = {}) => ({ id, description: `Write ${id}.txt`, outputs: [`${id}.txt`], ...more });
const textIn = (folder: string, file: string) => readFileSync(join(folder, file), 'utf8');
/** Begins its file and waits, or finishes one that is begun. */
const halves = (held: { wait: string }) =>
  `if (role === 'reviewer') return { verdict: 'pass' };
   if (fs.existsSync(task + '.txt')) fs.appendFileSync(task + '.txt', '+agent');
   else { write(task + '.txt', 'half'); sh(${JSON.stringify(held.wait)}); }`;

it("frees a running task's slot, and an agent goes on from the person's files", async () => {
  const w = world({ '.gitignore': 'node_modules\n' });
  w.guardCheckout();
  const held = await gate();
  const agent = commandAgent(w, halves(held));
  const contract = {
    ...agent.settings,
    concurrency: 1,
    workspace: { setup: 'mkdir -p node_modules && touch node_modules/installed' },
    tasks: [
      task('a', { allowed_paths: ['new.txt'], depends_on: ['first'] }),
      writes('b', undefined, { depends_on: ['first'] }),
      writes('first'),
    ],
  };
  const running = w.start('run', w.contract(contract), '--json');
  await held.reached();
  const { folder } = (await w.troupe('takeover', 'a', '--json')).json;
  expect(states((await running.ended).json)).toEqual({ first: 'accepted', a: 'waiting', b: 'accepted' });
  expect(['a.txt', 'first.txt', 'node_modules/installed'].map((file) => textIn(folder, file))).toEqual([
    'half',
    'first\n',
    '',
  ]);
  expect((await w.troupe('status')).stdout).toMatch(/tester has it[\s\S]*troupe handback --done a/);

  writeFileSync(join(folder, 'a.txt'), 'half+person');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-m', 'By hand');
  writeFileSync(join(folder, 'new.txt'), 'uncommitted');
  await w.troupe('clean');
  expect((await w.troupe('takeover', 'a')).stdout).toContain(`cd ${folder}`);
  const report = (await w.troupe('handback', 'a', 'Finish', 'it.', '--json')).json;
  expect(report).toMatchObject({
    status: 'accepted',
    tasks: [{ attempts: 1, steers: [{ text: 'Finish it.' }] }, {}, {}],
  });
  expect(['a', 'new'].map((name) => git(w.dir, 'show', `${report.branch}:${name}.txt`))).toEqual([
    'half+person+agent',
    'uncommitted',
  ]);
  expect(agent.calls().at(-1).prompt).toContain('A person has worked on this task by hand');
});

it('takes a task from a dead host and starts no other, and keeps the folder through a cancel and an amendment', async () => {
  const w = world();
  const held = await gate();
  const agent = commandAgent(w, halves(held));
  const contract = (description: string) => ({
    ...agent.settings,
    review: true,
    concurrency: 1,
    tasks: [task('a', { description }), task('b'), task('c', { depends_on: ['a'] })],
  });
  const running = w.start('run', w.contract(contract('Write it')));
  await held.reached();
  running.child.kill('SIGKILL');
  await running.ended;
  const team = await w.team();
  const [a, b] = [await team.takeover('a'), await team.takeover('b')];
  await expect(team.takeover('c')).rejects.toThrow('It depends on a');
  await expect(team.handback('c')).rejects.toThrow('Nobody holds');
  expect(textIn(a.folder, 'a.txt')).toBe('half');
  expect(agent.calls()).toHaveLength(1);

  for (const { folder, task } of [a, b]) writeFileSync(join(folder, `${task}.txt`), 'mine');
  await team.cancel('b');
  await team.amend({ ...contract('Write it well'), tasks: contract('Write it well').tasks.slice(0, 2) }, { yes: true });
  expect((await team.takeover('a')).folder).toBe(a.folder);
  writeFileSync(join(a.folder, 'stray.txt'), '');
  await expect(team.handback('a', { done: true })).rejects.toThrow(/stray.txt[\s\S]*You still hold a/);
  rmSync(join(a.folder, 'stray.txt'));
  await team.handback('a', { done: true, wait: true });
  const report = await team.handback('b', { done: true, wait: true });
  expect(['a', 'b'].map((id) => git(w.dir, 'show', `${report.branch}:${id}.txt`))).toEqual(['mine', 'mine']);
  expect(agent.calls().map(({ role }) => role)).toEqual(['leaf', 'reviewer', 'reviewer']);
});

it('takes over a failed command and a task that waits for approval, and replaces a folder that was deleted', async () => {
  const w = world();
  const team = await w.team();
  await team.run({
    tasks: [
      writes('a', undefined, { run: 'echo wrong > a.txt; false', retries: 0 }),
      writes('b', undefined, { verification: [{ manual: 'Is it right?' }] }),
    ],
  });
  const lost = await team.takeover('a');
  rmSync(lost.folder, { recursive: true });
  await expect(team.handback('a', { done: true })).rejects.toThrow('is gone');
  const [a, b] = [await team.takeover('a'), await team.takeover('b')];
  expect([textIn(a.folder, 'a.txt'), textIn(b.folder, 'b.txt')]).toEqual(['wrong\n', 'b\n']);
  writeFileSync(join(a.folder, 'a.txt'), 'right');
  await expect(team.handback('a')).rejects.toThrow('--done');
  await team.handback('a', { done: true, wait: true });
  expect((await team.handback('b', { done: true, wait: true })).tasks[1].waitsFor).toBe('approval');
  const report = await team.approve('b');
  expect([report.status, git(w.dir, 'show', `${report.branch}:a.txt`)]).toEqual(['accepted', 'right']);
  await expect(team.takeover('a')).rejects.toMatchObject({ code: 'task-ended' });
});

it("takes over a mission's leaf, and then the mission with what its leaves have done", async () => {
  const w = world();
  const held = await gate();
  const leaves = [task('x'), task('y', { depends_on: ['x'] })];
  const agent = commandAgent(
    w,
    `if (pack.stage === 'plan') return { contract: { tasks: ${JSON.stringify(leaves)} } }; ${halves(held)}`,
  );
  const team = await w.team();
  const mission = { id: 'm', kind: 'mission', owner: 'api', description: 'Write both', allowed_paths: ['*.txt'] };
  await team.run({ ...agent.settings, tasks: [mission] }, { solo: true, wait: false });
  await held.reached();
  await team.takeover('x');
  await expect(team.takeover('m')).rejects.toThrow('Its leaf x');
  await team.handback('x', { done: true, wait: false });
  await held.reached(2);
  const { folder } = await team.takeover('m');
  expect(['x', 'y'].map((id) => textIn(folder, `${id}.txt`))).toEqual(['half', 'half']);
  expect((await team.handback('m', { done: true, wait: true })).status).toBe('accepted');
});

it('steers and takes over a worker on a host that shares no disk', async () => {
  const { url } = await sharedServer();
  const options = { nats: url, name: 'shop' };
  const user = world();
  const held = await gate();
  await cloneOf(user.dir).team({ ...options, serve: true });
  const team = await user.team(options);
  const tasks = [writes('first'), task('a', { depends_on: ['first'] })];
  await team.submit({ ...shellAgent(`echo once >> a.txt; ${held.wait}`), tasks });
  await held.reached();
  expect((await team.steer('a', 'Again.')).steered.fate).toBe('restarted');
  await held.reached(2);
  const { folder } = await team.takeover('a');
  expect([textIn(folder, 'first.txt'), textIn(folder, 'a.txt')]).toEqual(['first\n', 'once\nonce\n']);
  writeFileSync(join(folder, 'a.txt'), 'mine');
  const { branch } = await team.handback('a', { done: true, wait: true });
  expect(git(user.dir, 'show', `${branch}:a.txt`)).toBe('mine');
});
