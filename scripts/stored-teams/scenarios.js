// What the stored teams were doing. Between them they must reach every state in which a machine can be stored.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../chaos/eventually.js';
import { functions } from '../../test/fixtures/stored/finish.js';

const task = (id, more) => ({ id, description: `Write ${id}`, outputs: [{ file: `${id}.txt` }], ...more });
const command = (id, more) => task(id, { run: `echo ${id}.txt > ${id}.txt`, ...more });
const mission = (id, more) => task(id, { kind: 'mission', outputs: ['api/one.txt', 'api/two.txt'], ...more });
const pair = [command('a'), command('b', { depends_on: ['a'] })];
const manual = { verification: [{ manual: 'It reads well.' }] };
const limited = (retryAfterMs) => ({ fault: { kind: 'limited', message: 'Too many requests.', retryAfterMs } });
const refused = { fault: { kind: 'refused', message: 'The key is wrong.' } };
const partial = { status: 'PARTIAL', summary: 'Not yet.', remaining: ['All of it.'] };

/** The end of runs that the release itself cannot finish. `written` has each run's task ids. */
function accepted(written) {
  const end = (ids) => ({
    status: 'accepted',
    tasks: Object.fromEntries(ids.map((id) => [id, 'accepted'])),
    files: Object.fromEntries(ids.map((id) => [`${id}.txt`, `${id}.txt`])),
    answer: null,
  });
  const runs = Object.fromEntries(Object.entries(written).map(([run, ids]) => [run, end(ids)]));
  return { runs, ledger: null, replies: null };
}

export const scenarios = {
  async contract({ team, trouble, cutAnywhere }) {
    trouble('asks', { question: 'Which way?' });
    trouble('fails', refused);
    trouble('effect', limited(1500));
    const tasks = [
      command('approved', { ...manual, allowed_paths: ['common'] }),
      command('locked', { allowed_paths: ['common'] }),
      task('fails', { retries: 0 }),
      command('blocked', { depends_on: ['fails'] }),
      mission('asks', { outputs: ['api/one.txt'] }),
      task('effect', { description: '[side-effect] Send it', verification: [{ test_passes: 'true' }] }),
      task('reviewed'),
      command('late', { depends_on: ['approved'] }),
    ];
    await cutAnywhere(() => team.run({ concurrency: 3, review: true, mission_timeout: '2s', tasks }));
  },

  async mission({ team, cutAnywhere }) {
    await cutAnywhere(() => team.run({ review: true, tasks: [mission('whole')] }, { solo: true }));
  },

  shared: Object.assign(
    ({ team, cutAnywhere }) =>
      cutAnywhere(() => team.run({ tasks: [mission('whole'), command('after', { depends_on: ['whole'] })] })),
    { shared: true },
  ),

  async dispute({ team, trouble, cutAnywhere }) {
    trouble('whole', { status: 'DONE', summary: 'It needs a table.', needs: ['db/table.txt'] });
    trouble('db', { agree: false, reply: 'That is mine.' });
    await cutAnywhere(() => team.run({ tasks: [mission('whole', { outputs: ['api/one.txt'] })] }, { solo: true }));
  },

  async claim({ team, trouble, cutAnywhere }) {
    trouble('whole', { status: 'DONE', summary: 'It needs a table.', needs: ['db/table.txt'] });
    await cutAnywhere(() => team.run({ tasks: [mission('whole', { outputs: ['api/one.txt'] })] }, { solo: true }));
  },

  async takeover({ team, cutAnywhere }) {
    await team.run({ tasks: [task('a', manual)] }, { solo: true });
    await cutAnywhere(async () => {
      await team.steer('a', 'This way.');
      await team.resume();
      await team.takeover('a');
    });
  },

  async early({ team, trouble, cutAnywhere }) {
    trouble('reviewer', { takeMs: 15_000 });
    trouble('b', partial, partial);
    const tasks = [task('a'), task('b', { depends_on: ['a'], retries: 0 })];
    await cutAnywhere(() => team.run({ start_early: true, review: true, tasks }));
  },

  async group({ team, cutAnywhere }) {
    await cutAnywhere(() => team.run({ tasks: [task('a', { lands_with: ['b'] }), task('b')] }));
  },

  async baseline({ team, cutAnywhere }) {
    await cutAnywhere(async () => {
      await team.run({ verification: [{ test_passes: 'test -e b.txt' }], tasks: pair });
      await team.cancel('a');
      await team.cancel();
    });
  },

  async repairs({ team, trouble, cutAnywhere }) {
    trouble('a', partial);
    // The slower b meets a conflict with c. Its next attempt breaks a's check, so integration returns it.
    const once = 'test -n "$TROUBLE" && mkdir "$TROUBLE/once" 2>/dev/null';
    const tasks = [
      task('a', { retries: 3, verification: [...manual.verification, { test_passes: '! grep -s wrong b.txt' }] }),
      command('b', {
        run: `test -e c.txt || sleep 1; echo b > common; if test -e c.txt && ${once}; then echo wrong; else echo b.txt; fi > b.txt`,
        depends_on: ['a'],
      }),
      command('c', { run: 'echo c > common; echo c.txt > c.txt', depends_on: ['a'] }),
    ];
    await cutAnywhere(async () => {
      await team.run({ shared_paths: ['common'], tasks });
      await team.reject('a', { reason: 'Once more.' });
    });
  },

  async cancellation({ team, stage, trouble, cutAnywhere }) {
    const merging = join(stage.dir, 'trouble', 'merging');
    trouble('slow', { takeMs: 60_000 });
    const hold = 'if test -e a.txt && test -n "$TROUBLE" && mkdir "$TROUBLE/merging" 2>/dev/null; then sleep 60; fi';
    await cutAnywhere(async () => {
      await team.run({ verification: [{ test_passes: hold }], tasks: [command('a'), task('slow')] }, { wait: false });
      await eventually(() => existsSync(merging));
      await team.cancel();
    });
  },

  async branch({ team, stage, git, cutAnywhere }) {
    const { branch } = await team.run({ tasks: [command('a'), command('b', { depends_on: ['a'], ...manual })] });
    const author = ['-c', 'user.name=User', '-c', 'user.email=user@example.com'];
    git('update-ref', `refs/heads/${branch}`, git(...author, 'commit-tree', '-p', branch, '-m.', `${branch}^{tree}`));
    await cutAnywhere();
    writeFileSync(join(stage.origin, 'later.txt'), 'later.txt\n');
    rmSync(join(stage.origin, '.task-manifest'), { recursive: true });
    stage.commit();
    await cutAnywhere(() => team.update());
  },

  async budget({ team, cutAnywhere }) {
    const budget = { tokens: 1500, reserve: 1000 };
    await cutAnywhere(() => team.run({ budget, tasks: [task('a'), task('b')] }));
  },

  async functions({ team, cutAnywhere }) {
    const tasks = [
      { id: 'count', description: 'Count the rows', run: functions.count },
      { id: 'double', description: 'Double it', depends_on: ['count'], run: functions.double },
    ];
    await cutAnywhere(() => team.run({ tasks }));
  },

  async goal({ team, trouble, cutAnywhere }) {
    trouble('planner', limited(300), { question: 'Which letters?' }, { level: 'L2', contract: { tasks: [] } });
    await cutAnywhere(() => team.goal('Write [[a b]]'));
    await cutAnywhere(() => team.amend('Write [[a b c]]'));
    const tasks = [task('a', { description: 'Write a.txt' }), command('b'), command('d', { depends_on: ['b'] })];
    await cutAnywhere(() => team.amend({ tasks }));
  },

  async goals({ team, trouble, cutAnywhere }) {
    await team.goal('What is this?');
    await team.goal('Write [[unwanted]]');
    await team.reject();
    trouble('planner', refused, { question: 'Which letters?' });
    await team.goal('Write [[failed]]');
    await team.goal('Write [[asking]]');
    await team.goal('Write [[approving]]');
    await team.goal('Write [[uncovered]]', { budget: { tokens: 10 } });
    await cutAnywhere();
  },

  async map({ team, trouble, cutAnywhere }) {
    trouble('four', { takeMs: 60_000 });
    const options = { text: true, parallel: true, synthesis: 'summarize', waveTimeoutMs: 8000 };
    await cutAnywhere(() => team.map('Describe {}', ['one', 'two', 'three', 'four'], options));
  },

  async delegation({ team, trouble, cutAnywhere }) {
    trouble('leaf', partial, partial, partial);
    await cutAnywhere(() => team.delegate('Write [[a b]]'));
  },

  async broken({ team, slipOn, cutAnywhere }) {
    slipOn(({ type }) => type === 'receipt');
    await cutAnywhere(
      () => team.run({ tasks: pair }),
      ({ run }) => accepted({ [run]: ['a', 'b'] }),
    );
  },

  async 'broken-start'({ team, slipOn, cutAnywhere }) {
    slipOn(({ type }) => type === 'run.start');
    await cutAnywhere(
      () => team.run({ tasks: pair }),
      ({ run }) => accepted({ [run]: ['a', 'b'] }),
    );
  },

  async 'broken-goal'({ team, slipOn, cutAnywhere }) {
    slipOn(({ type }) => type === 'goal.start');
    await cutAnywhere(
      () => team.goal('Write [[a b]]'),
      ({ run }) => accepted({ [run]: ['a', 'b'] }),
    );
  },

  async 'own-members'({ team, cutAnywhere }) {
    await team.spawnMember({ name: 'ledger', machine: 'tally' });
    await team.spawnMember({ name: 'fetcher', machine: 'fetcher' });
    // More ids than a record keeps.
    for (let from = 0; from < 180; from += 30) {
      const ids = Array.from({ length: 30 }, (_, index) => `add-${from + index}`);
      await Promise.all(ids.map((id) => team.send('ledger', { type: 'add', amount: 1 }, { id })));
      await team.idle();
    }
    await team.pause('ledger');
    await team.send('ledger', { type: 'add', amount: 200 });
    await cutAnywhere(async () => {
      await team.send('fetcher', { type: 'go' }, { id: 'go' });
      await eventually(async () => (await team.snapshot('fetcher')).value === 'done');
    });
  },

  async members({ team, trouble, cutAnywhere }) {
    await team.spawnMember({ name: 'keeper', domain: 'what must last' });
    trouble('keeper', limited(300), { askPerson: 'For how long?' });
    await cutAnywhere(async () => {
      await team.send('keeper', { type: 'question', text: 'What lasts?' }, { thread: 'first' });
      await team.send('keeper', 'Formats only grow.');
      await team.send('leader', 'Hello.');
    });
  },
};
