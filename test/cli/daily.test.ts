import { expect, test } from 'vitest';
import { gate } from '../support/gate.js';
import { git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { states, world, writes } from '../support/world.js';

const waits = (id) => writes(id, `${id}.txt`, { verification: [{ manual: 'It reads well.' }] });

test('with several runs live, status names each, and a task is found in whichever has it', async () => {
  const here = world();
  const team = await here.team();
  const done = await team.run({ tasks: [writes('old'), writes('older')] });
  const first = await team.run({ tasks: [waits('a'), waits('twin')] });
  const second = await team.run({ tasks: [waits('b'), waits('twin')] });
  const third = await team.run({ tasks: [waits('c'), writes('d')] });

  const { runs } = (await here.troupe('runs', '--json')).json;
  expect(runs.map(({ run, status, accepted, title }) => [run, status, accepted, title])).toEqual([
    [third.run, 'waiting', 1, 'c, d'],
    [second.run, 'waiting', 0, 'b, twin'],
    [first.run, 'waiting', 0, 'a, twin'],
    [done.run, 'accepted', 2, 'old, older'],
  ]);
  const { stdout } = await here.troupe('status');
  for (const { run } of [first, second, third]) expect(stdout).toContain(run);
  expect(stdout).not.toContain(done.run);

  await expect(team.cancel('twin')).rejects.toThrow(`${first.run}, ${second.run} each have a task "twin"`);
  await expect(team.cancel('nothing')).rejects.toMatchObject({ code: 'unknown-task' });
  expect(await team.cancel('a')).toMatchObject({ run: first.run });
  expect(states(await team.approve('b'))).toEqual({ b: 'accepted', twin: 'waiting' });
  expect((await here.troupe('evidence', 'old', '--json')).json.run).toBe(done.run);
  expect((await here.troupe('diff', 'old')).stdout).toContain('+old\n');
  expect((await here.troupe('logs', 'old')).code).toBe(0);

  await team.run({ tasks: [writes('c'), writes('e')] });
  expect(await team.takeover('c')).toMatchObject({ run: third.run });
});

test("diff shows a worker's files as they stand, and a run's work without the user's own commits", async () => {
  const [here, held] = [world(), await gate()];
  const team = await here.team();
  const slow = writes('slow', 'slow.txt', {
    run: `echo draft > slow.txt && ${held.wait} && printf 'final\\r\\n' > slow.txt`,
  });
  const running = team.run({ tasks: [slow, writes('quick', 'quick.txt', { depends_on: ['slow'] })] });
  await held.reached();

  expect((await here.troupe('diff', 'slow')).stdout).toContain('+draft\n');
  expect(await here.troupe('diff')).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('Nothing') });
  held.open();
  expect((await running).status).toBe('accepted');
  expect((await here.troupe('diff', 'slow')).stdout).toContain('+final\r\n');

  writeFiles(here.dir, { 'mine.txt': 'mine\n' });
  git(here.dir, 'add', 'mine.txt');
  git(here.dir, 'commit', '-m', 'Mine');
  await team.update();
  expect((await team.diff()).match(/^\+\+\+ .*/gm)).toEqual(['+++ b/quick.txt', '+++ b/slow.txt']);
});
