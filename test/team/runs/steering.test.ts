import { describe, expect, it } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { callTool, run, say, scriptedModel } from '../../support/model.js';
import { git } from '../../support/repository.js';
import { world, writes } from '../../support/world.js';

const task = (id: string, more = {}) => ({ id, description: `Write ${id}.txt`, outputs: [`${id}.txt`], ...more });
const wait = (held: { wait: string }) => `sh(${JSON.stringify(held.wait)});`;
/** Writes all that it was told into its file. */
const OBEY = `write(task + '.txt', ['done', ...pack.steers.map(({ text }) => text)].join('+'));`;
const solo = { solo: true };
const manual = { verification: [{ manual: 'Is it right?' }] };

it('restarts a worker on another host from its files, keeps words for a pending task, and tells the reviewer', async () => {
  const w = world();
  const held = await gate();
  const agent = commandAgent(
    w,
    `if (role === 'reviewer') return { verdict: 'pass' };
     if (task === 'a' && pack.steers.length === 0) { write('half.txt', 'half'); ${wait(held)} }
     ${OBEY}`,
  );
  const tasks = [
    task('a', { allowed_paths: ['half.txt'] }),
    task('b', { depends_on: ['a'] }),
    writes('c', undefined, { depends_on: ['a'] }),
  ];
  const running = w.start('run', w.contract({ ...agent.settings, review: true, tasks }), '--json');
  await held.reached();
  const team = await w.team();
  expect((await team.steer('b', 'small')).steered.fate).toBe('kept');
  await expect(team.steer('c', 'small')).rejects.toMatchObject({ code: 'cannot-steer' });
  await expect(team.steer('a', ' ')).rejects.toMatchObject({ code: 'usage' });
  await expect(team.steer('a', 'x'.repeat(40_001))).rejects.toMatchObject({ code: 'too-large' });
  expect((await w.troupe('steer', 'a', 'in', 'blue')).stderr).toContain('a was started again from its files');

  const report = (await running.ended).json;
  expect(report).toMatchObject({
    status: 'accepted',
    tasks: [{ attempts: 1, failures: [], steers: [{ from: 'user', text: 'in blue', fate: 'restarted' }] }, {}, {}],
  });
  const files = ['a', 'half', 'b'].map((name) => git(w.dir, 'show', `${report.branch}:${name}.txt`));
  expect(files).toEqual(['done+in blue', 'half', 'done+small']);
  const review = agent.calls().find(({ role, task }) => role === 'reviewer' && task === 'a');
  expect(review.pack.steers).toMatchObject([{ text: 'in blue' }]);
  expect((await w.troupe('evidence', 'a')).stdout).toContain('Steered by a person: in blue');
  const late = await w.troupe('steer', 'a', 'in red');
  expect([late.code, late.stderr]).toEqual([2, expect.stringMatching(/has ended.*troupe amend/)]);
});

it.each(['checks', 'review', 'merge'])('goes back to work for words that come during the %s', async (stage) => {
  const w = world();
  const held = await gate();
  const unlessSteered = `test ! -e a.txt || grep -q blue a.txt || ${held.wait}`;
  const agent = commandAgent(
    w,
    `if (role !== 'reviewer') { ${OBEY} return; }
     if (pack.steers.length === 0) ${wait(held)}
     return { verdict: 'pass' };`,
  );
  const check = { verification: [{ test_passes: unlessSteered }] };
  const contract = {
    ...agent.settings,
    review: stage === 'review',
    ...(stage === 'merge' && check),
    tasks: [task('a', { retries: 0, ...(stage === 'checks' && check) })],
  };
  const team = await w.team();
  const running = team.run(contract, solo);
  await held.reached();
  expect((await team.steer('a', 'blue')).steered.fate).toBe('rework');
  const report = await running;
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1, failures: [] }] });
  expect(git(w.dir, 'show', `${report.branch}:a.txt`)).toBe('done+blue');
});

it('keeps every reason for a rejection, through an amendment too, and fails the task for none', async () => {
  const w = world();
  const agent = commandAgent(w, OBEY);
  const team = await w.team();
  const contract = (description: string) => ({
    ...agent.settings,
    tasks: [task('a', { ...manual, description, retries: 0 })],
  });
  await team.run(contract('Write it'), solo);
  for (const reason of ['one', 'two', 'three'])
    expect((await team.reject('a', { reason })).tasks).toMatchObject([{ waitsFor: 'approval' }]);
  const steered = await team.steer('a', 'four', { wait: true });
  expect(steered).toMatchObject({ steered: { fate: 'rework' }, tasks: [{ waitsFor: 'approval', attempts: 4 }] });
  await team.amend(contract('Write it well'), { yes: true, solo: true });
  const report = await team.approve('a');
  expect(git(w.dir, 'show', `${report.branch}:a.txt`)).toBe('done+one+two+three+four');
  expect(report.tasks[0].steers.map(({ rejection }) => rejection)).toEqual([true, true, true, undefined]);
});

it('loses no words that come while the host is dead', async () => {
  const w = world();
  const held = await gate();
  const agent = commandAgent(w, `if (pack.steers.length === 0) ${wait(held)} ${OBEY}`);
  const running = w.start('run', '--solo', w.contract({ ...agent.settings, tasks: [task('a')] }));
  await held.reached();
  running.child.kill('SIGKILL');
  await running.ended;
  const report = (await w.troupe('steer', 'a', 'blue', '--json')).json;
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(git(w.dir, 'show', `${report.branch}:a.txt`)).toBe('done+blue');
});

it("reaches a mission's leaves, and one leaf by its id", async () => {
  const w = world();
  const held = await gate();
  const leaves = [task('x'), task('y', { depends_on: ['x'] })];
  const agent = commandAgent(
    w,
    `if (pack.stage === 'plan') return { contract: { tasks: ${JSON.stringify(leaves)} } };
     if (pack.steers.length === 0) ${wait(held)} ${OBEY}`,
  );
  const team = await w.team();
  const mission = { id: 'm', kind: 'mission', owner: 'api', description: 'Write both', allowed_paths: ['*.txt'] };
  const running = team.run({ ...agent.settings, tasks: [mission] }, solo);
  await held.reached();
  await team.steer('m/y', 'small', { wait: false });
  expect((await team.steer('m', 'blue')).steered.fate).toBe('leaves');
  const { branch } = await running;
  expect(['x', 'y'].map((id) => git(w.dir, 'show', `${branch}:${id}.txt`))).toEqual(['done+blue', 'done+small+blue']);
  expect(agent.calls().map(({ task }) => task)).toEqual(['m', 'x', 'x', 'y']);
});

describe('a change that lands', () => {
  const files = { 'api.txt': 'old\n', 'other.txt': 'old\n' };

  it('restarts, on the new head, only a worker that reads what it changed', async () => {
    const w = world(files);
    const [held, restarted] = await Promise.all([gate(), gate()]);
    const agent = commandAgent(
      w,
      `const api = fs.readFileSync('api.txt', 'utf8');
       fs.appendFileSync(task + '.txt', api);
       if (api === 'old\\n') { ${wait(held)} } else ${wait(restarted)}`,
    );
    const ready = await gate();
    const tasks = [
      writes('api', 'api.txt', {
        run: `${ready.wait}; echo new | tee api.txt > other.txt`,
        allowed_paths: ['other.txt'],
      }),
      task('reader', { inputs: ['other.txt'] }),
      task('apart'),
    ];
    const running = (await w.team()).run({ ...agent.settings, tasks });
    await held.reached(2);
    ready.open();
    await restarted.reached();
    restarted.open();
    held.open();
    const report = await running;
    expect(report).toMatchObject({ status: 'accepted', tasks: [{}, { attempts: 1, steers: undefined }, {}] });
    expect(['reader', 'apart'].map((id) => git(w.dir, 'show', `${report.branch}:${id}.txt`))).toEqual([
      'old\nnew',
      'old',
    ]);
    expect(agent.calls().at(-1).prompt).toMatch(/`api` changed `other.txt`. See `git show \w+`/);
  });

  it('is told, as a steer is, to an agent that takes input', async () => {
    const w = world(files);
    const held = await gate();
    const model = await scriptedModel(({ prompt, results }) => {
      if (results.length === 0) return callTool('read_file', { file_path: 'api.txt' });
      if (results.length === 1) return run(`echo a > a.txt; ${held.wait}`);
      return prompt.includes('`api` changed `api.txt`') ? say('Done.') : run('sleep 0.2');
    });
    const team = await w.team();
    const running = team.run({
      agents: { own: scriptedAgent('openai-compatible', model) },
      review: false,
      tasks: [writes('api', 'api.txt', { run: `${held.wait}; echo new > api.txt` }), task('a', { agent: 'own' })],
    });
    await held.reached(2);
    expect((await team.steer('a', 'in blue', { wait: false })).steered.fate).toBe('live');
    held.open();
    expect((await running).status).toBe('accepted');
    expect(model.prompts).toHaveLength(1);
    expect(model.turns.at(-1).prompt).toContain('> in blue');
  });
});
