import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as timer from '../../src/common/timer.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { states, world } from '../support/world.js';
import { byId, changedIn, checks, fileAt, guarded, task, traces } from './support.js';

/** The first time limit of `ms` runs out at `moment` instead. */
function endFirstLimit(ms: number, moment: Promise<void>): void {
  const real = timer.timeLimit;
  const spy = vi.spyOn(timer, 'timeLimit').mockImplementation((limit, onEnd) => {
    if (limit === ms) {
      spy.mockRestore();
      moment.then(onEnd);
    }
    return real(limit, onEnd);
  });
  onTestFinished(() => spy.mockRestore());
}

test("a crashed worker's edits outlive the reuse of its worktree and `clean`, under the ref in the report", async () => {
  const here = guarded({ 'src/a': 'old\n', 'src/b': 'old\n' });
  const team = await here.team();
  const crash = 'for f in a b c; do echo new > src/$f; done; kill -9 $$';
  const report = await team.run({
    concurrency: 1,
    tasks: [
      task('crashes', 'src/c', { allowed_paths: ['src'], retries: 0, run: crash }),
      task('reuses', 'seen', { run: 'cat src/* > seen' }),
    ],
  });
  expect(states(report)).toEqual({ crashes: 'failed', reuses: 'accepted' });
  expect(fileAt(here, report.head, 'seen')).toBe('old\nold');

  await team.clean();
  const { saved } = byId(await team.status()).crashes;
  expect(['a', 'b', 'c'].map((name) => fileAt(here, saved, `src/${name}`))).toEqual(['new', 'new', 'new']);
  expect((await here.troupe('status')).stdout).toContain(saved);
});

test('a worker that is still writing when its time ends is continued, and its late result never lands', async () => {
  const here = guarded();
  const writing = await gate();
  endFirstLimit(77 * 60_000, writing.reached());
  const late = `trap 'echo late > half' TERM; echo half > half; ${writing.wait} & while :; do sleep 1 & wait; done`;
  const run = `if [ -e half ]; then echo second > whole; rm half; else ${late}; fi`;
  const report = await (await here.team()).run(
    { tasks: [task('slow', 'whole', { allowed_paths: ['half'], timeout: '77m', retries: 1, run })] },
    { solo: true },
  );
  const { slow } = byId(report);
  expect(slow.state).toBe('accepted');
  expect(slow.failures).toMatchObject([{ reason: expect.stringMatching(/time/) }]);
  expect(changedIn(here, slow.failures[0].saved)).toEqual(['half']);
  expect(changedIn(here, report.head)).toEqual(['whole']);
  expect(git(here.dir, 'log', '--format=%H', report.head, '--', 'half')).toBe('');
});

test("a repair has the task, the earlier diff and the failure's output, and no half-made merge or lock", async () => {
  const here = guarded({ 'sum.txt': 'start\n' });
  const agent = commandAgent(
    here,
    `if (attempt === 1) {
      const as = 'git -c user.name=W -c user.email=w@example.com';
      sh(\`git checkout -qb one && echo 1 > sum.txt && \${as} commit -qam 1 && git checkout -qb two HEAD^ &&
        echo 2 > sum.txt && \${as} commit -qam 2 && ! \${as} merge one && echo five > sum.txt && touch .git/index.lock\`);
    } else {
      write(process.env.OUTSIDE + '/seen', sh('git diff HEAD && git add -A && ! test -e .git/MERGE_HEAD'));
      write('sum.txt', 'four\\n');
    }`,
  );
  const check = 'grep four sum.txt || { echo "the sum is $(cat sum.txt)"; false; }';
  const report = await (await here.team()).run(
    { ...agent.settings, tasks: [task('sum', 'sum.txt', { description: 'Add two and two', ...checks(check) })] },
    { solo: true },
  );
  expect(byId(report).sum).toMatchObject({ state: 'accepted', attempts: 2 });
  expect(agent.calls()[1].prompt).toMatch(/Add two and two[\s\S]*the sum is five/);
  expect(traces(here, 'seen').slice(-2)).toEqual(['-start', '+five']);
});

test('of two changes that conflict in a shared file, the later goes back to its owner with both sides', async () => {
  const here = guarded({ 'index.txt': 'start\n' });
  const both = await gate();
  const agent = commandAgent(
    here,
    `write(task, task);
    if (attempt === 1) {
      sh(${JSON.stringify(both.wait)});
      fs.appendFileSync('index.txt', task + '\\n');
    } else write('index.txt', fs.readFileSync('index.txt', 'utf8').replace(/^[<=>|]{7}.*\\n/gm, ''));`,
  );
  const running = (await here.team()).run({
    ...agent.settings,
    shared_paths: ['index.txt'],
    tasks: [task('left', 'left'), task('right', 'right')],
  });
  await both.reached(2).then(both.open);
  const report = await running;
  expect(report.status).toBe('accepted');
  expect(fileAt(here, report.head, 'index.txt').split('\n').sort()).toEqual(['left', 'right', 'start']);
  expect(agent.calls().slice(2)).toMatchObject([{ attempt: 2, pack: { conflicts: ['index.txt'] } }]);
});

test('tasks that only lose the race for a shared file all land, however often they lose it', async () => {
  const here = guarded({ changes: 'start\n' });
  const all = await gate();
  const ids = ['a', 'b', 'c', 'd'];
  const run = (id: string) => `test $TROUPE_ATTEMPT -gt 1 || ${all.wait}; echo ${id} > ${id}; echo ${id} >> changes`;
  const running = (await here.team()).run({
    shared_paths: ['changes'],
    tasks: ids.map((id) => task(id, id, { run: run(id) })),
  });
  await all.reached(ids.length).then(all.open);
  const report = await running;
  expect(report.status).toBe('accepted');
  expect(fileAt(here, report.head, 'changes').split('\n').sort()).toEqual([...ids, 'start']);
});

test("`retry --from` takes a person's fix through the same checks, and what it blocked goes on", async () => {
  const here = world();
  const team = await here.team();
  const failed = await team.run({
    tasks: [
      task('answer', 'answer', { run: 'echo 41 > answer', retries: 0, ...checks('grep 42 answer') }),
      task('copy', 'copy', { run: 'cp answer copy', depends_on: ['answer'] }),
    ],
  });
  expect(await team.verify()).toMatchObject({ ok: false, missing: ['answer', 'copy'] });
  git(here.dir, 'checkout', '-qb', 'fix', byId(failed).answer.saved);
  const fix = (file: string, text: string) => {
    writeFileSync(join(here.dir, file), text);
    return commitAll(here.dir);
  };
  const [wrong, right, stray] = [fix('answer', '43\n'), fix('answer', '42\n'), fix('README.md', 'Mine.\n')];
  here.guardCheckout();

  expect(byId(await team.retry('answer', { from: wrong })).answer.reason).toContain('grep 42');
  expect(byId(await team.retry('answer', { from: stray })).answer.reason).toMatch(/outside its boundary: README.md/);
  const { code, json } = await here.troupe('retry', 'answer', '--from', right, '--json');
  expect([code, fileAt(here, json.head, 'copy')]).toEqual([0, '42']);
});
