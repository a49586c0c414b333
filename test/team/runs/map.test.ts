import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { commandAgent } from '../../support/command-agent.js';
import { callTool, inOrder, say, scriptedModel } from '../../support/model.js';
import { configure, filesOf, itemOf, latch, numbered, withModel } from '../../support/modes.js';
import { slowTest } from '../../support/needs.js';
import { processesMarked } from '../../support/processes.js';
import { scratch } from '../../support/scratch.js';
import { troupeScript, world, worldIn } from '../../support/world.js';

const done = (result: unknown, more = {}) => say({ status: 'DONE', result, confidence: 0.8, ...more });
const ids = (list: { task_id: string }[]) => list.map(({ task_id }) => task_id);

slowTest(
  '200 files with 3 that fail, killed half-way and resumed, give 197 results in order and repeat none',
  async () => {
    const names = numbered(200);
    const failing = [names[6], names[99], names[198]];
    const here = world(filesOf(names));
    const secondHalf = latch();
    const model = await withModel(here, async (turn) => {
      const item = itemOf(turn);
      if (names.indexOf(item) >= 100) await secondHalf.hold();
      return failing.includes(item) ? say('No report from me.') : done(`about ${item}`);
    });
    here.guardCheckout();

    const first = here.start('map', 'Summarise <{}>', 'notes/*.txt', '--yes');
    await secondHalf.holding(8);
    first.child.kill('SIGKILL');
    await first.ended;
    expect(secondHalf.most).toBe(8);
    const finished = ids((await here.troupe('status', '--json')).json.results);
    expect(finished.length).toBeGreaterThan(20);
    const calledBefore = model.prompts.length;
    secondHalf.open();

    const { code, json } = await here.troupe('resume', '--json');
    const good = names.filter((name) => !failing.includes(name));
    expect(code).toBe(1);
    expect(json.results).toEqual(
      good.map((name) => ({
        task_id: name,
        task_desc: `Summarise <${name}>`,
        result: `about ${name}`,
        confidence: 0.8,
        assumptions: [],
        warnings: [],
      })),
    );
    expect(ids(json.failed)).toEqual(failing);
    expect(json.answer).toMatch(/^## notes\/1.txt\n\nabout notes\/1.txt\n\n## notes\/2.txt/);
    const calledAfter = model.prompts.slice(calledBefore).map((prompt) => itemOf({ prompt }));
    expect(calledAfter.filter((item) => finished.includes(item))).toEqual([]);
  },
  240_000,
);

test('outside a repository, bad items fail alone, edits reach no file, and a retry renews the summary', async () => {
  const here = worldIn(scratch());
  const files = {
    'a.txt': 'alpha\n',
    'b.txt': '\ufeffbeta\r\n',
    'blob.bin': Buffer.from([1, 0, 2]),
    'big.txt': 'x'.repeat(2e6),
    'logo.png': 'PNG',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(here.dir, name), content);
  const agent = commandAgent(
    here,
    `if (task === 'summary') {
       const results = JSON.parse(fs.readFileSync(/\`(\\S+all.json)\`/.exec(prompt)[1], 'utf8'));
       return { status: 'DONE', result: results.map(({ result }) => result).join('+') };
     }
     const result = fs.readFileSync(pack.item, 'utf8').trim();
     write(pack.item, 'spoilt');
     return { status: 'DONE', result, assumptions: [task === 'b.txt' ? 'Prices are in dollars.' : 'prices are in cents'] };`,
  );
  configure(here, agent.settings);
  const team = await here.team();
  const items = ['b.txt', 'gone.txt', 'a.txt', './a.txt', 'blob.bin', 'big.txt', 'logo.png'];

  const report = await team.map('Read {}', items, { yes: true, synthesis: 'summarize' });
  expect(report).toMatchObject({ status: 'failed', answer: 'beta+alpha', branch: null });
  expect(report.failed).toEqual([
    { task_id: 'gone.txt', reason: expect.stringContaining('is missing') },
    { task_id: 'blob.bin', reason: expect.stringContaining('is binary') },
    { task_id: 'big.txt', reason: expect.stringContaining('too large') },
    { task_id: 'logo.png', reason: expect.stringContaining('channel: multimodal') },
  ]);
  expect(report.contradictions).toEqual([
    {
      sides: [
        { text: 'Prices are in dollars.', by: ['b.txt'] },
        { text: 'prices are in cents', by: ['a.txt'] },
      ],
    },
  ]);
  expect(readFileSync(join(here.dir, 'a.txt'), 'utf8')).toBe('alpha\n');

  writeFileSync(join(here.dir, 'gone.txt'), 'back');
  expect((await team.retry('gone.txt')).answer).toBe('beta+back+alpha');
  expect(
    agent
      .calls()
      .map(({ task }) => task)
      .sort(),
  ).toEqual(['a.txt', 'b.txt', 'gone.txt', 'summary', 'summary']);
});

test('a large map waits for approval, and a detached one shows what is new', async () => {
  const names = numbered(4);
  const here = world(filesOf(names));
  const last = latch();
  const model = await withModel(here, async (turn) => {
    if (itemOf(turn) === names[3]) await last.hold();
    return done(itemOf(turn) === names[0] ? 'no' : 'Yes.');
  });

  const piped = here.startNode([troupeScript, 'map', 'Is <{}> short?', '--synthesis', 'vote']);
  piped.child.stdin.end(`\ufeff${names.join('\r\n')}\r\n\r\n`);
  const asked = await piped.ended;
  expect(asked.code).toBe(3);
  expect(asked.stderr).toContain('one can fail without harming the rest');
  expect(asked.stdout).toContain('troupe approve');
  expect(model.prompts).toEqual([]);
  expect(JSON.parse(readFileSync(join(here.dir, '.task-manifest/decompose-plan.json'), 'utf8'))).toMatchObject({
    parallel_groups: [names],
    synthesis_strategy: 'vote',
  });
  const team = await here.team();
  expect((await team.reject()).status).toBe('cancelled');

  expect((await here.troupe('map', 'Is <{}> short?', ...names, '--synthesis', 'vote', '--yes', '--detach')).code).toBe(
    0,
  );
  const { run } = await team.status();
  const store = await team.watch(run);
  const accepted = (count: number) =>
    expect
      .poll(
        () =>
          store
            .getSnapshot()
            .context.runs.at(-1)
            .tasks.filter(({ state }) => state === 'accepted').length,
        { timeout: 60_000 },
      )
      .toBe(count);
  await accepted(3);
  expect((await here.troupe('status')).stdout).toMatch(/New since you last looked:\n {2}notes\/1.txt: no\n/);
  last.open();
  await accepted(4);
  expect((await here.troupe('status', '--json')).json).toMatchObject({ new: [names[3]], answer: 'Yes.' });
  await expect
    .poll(() => processesMarked(here.marker).filter(({ program }) => program === process.execPath), { timeout: 60_000 })
    .toEqual([]);
});

test('the budget bounds how many run at once, light items go to the cheap agent, and images three at a time', async () => {
  const [texts, images] = [numbered(6), numbered(5, 'png')];
  const here = world({ ...filesOf([...texts, ...images]), 'long.txt': 'word '.repeat(4000) });
  const [reading, looking] = [latch(), latch()];
  const answerAfter = (gate: typeof reading) => scriptedModel(() => gate.hold().then(() => done('seen')));
  const [cheap, eyes] = [await answerAfter(reading), await answerAfter(looking)];
  const main = await withModel(here, () => done('read'), {
    agents: {
      cheap: { ...scriptedAgent('openai-compatible', cheap), channel: 'cheap' },
      eyes: { ...scriptedAgent('openai-compatible', eyes), channel: 'multimodal' },
    },
  });
  const team = await here.team();
  const running = async () => {
    await team.idle();
    return (await team.status()).tasks.filter(({ state }) => state === 'running').length;
  };

  const tight = team.map('Read <{}>', [...texts, 'long.txt'], { yes: true, budget: { tokens: 120_000 } });
  await reading.holding(2);
  expect(await running()).toBe(2);
  reading.open();
  expect(await tight).toMatchObject({ status: 'accepted', map: { atOnce: 2 } });
  expect(main.prompts.map((prompt) => itemOf({ prompt }))).toEqual(['long.txt']);

  expect((await team.map('Look at <{}>', images)).status).toBe('waiting');
  const approved = team.approve();
  await looking.holding(3);
  expect(await running()).toBe(3);
  looking.open();
  expect((await approved).results).toHaveLength(5);
});

test('an item that outlasts its time fails alone; those that outlast the waves are taken up by resume', async () => {
  const names = numbered(2);
  const here = world(filesOf(names));
  const slow = latch();
  await withModel(here, () => slow.hold().then(() => done('late')));
  const team = await here.team();

  const late = await team.map('Read <{}>', names.slice(0, 1), { itemTimeoutMs: 200 });
  expect(late.failed).toEqual([{ task_id: names[0], reason: 'It timed out after 200ms.' }]);
  expect(late.tasks[0].attempts).toBe(1);

  const cut = await team.map('Read <{}>', names, { waveTimeoutMs: 200 });
  expect(cut).toMatchObject({ status: 'failed', reason: expect.stringContaining('time limit') });
  expect(ids(cut.failed)).toEqual(names);
  const takenUp = new Set();
  await team.resume({ onEvent: (event) => event.type === 'task.pending' && takenUp.add(event.task) });
  expect(takenUp).toEqual(new Set(names));
  slow.open();
});

test('with no items the planner cuts the request, and its subtasks can read the repository', async () => {
  const here = world({ 'src/a.js': 'one', 'src/b.js': 'two' });
  const items = ['a', 'b'].map((id) => ({ id, description: `Read <src/${id}.js>` }));
  await withModel(here, (turn) =>
    turn.prompt.includes('planner of a fan-out')
      ? say({ items, synthesis: 'merge', independent: false, fails_alone: false })
      : inOrder(callTool('read_file', { file_path: itemOf(turn) }), () => done([turn.results[0], 'Shared.']))(turn),
  );
  const team = await here.team();

  const { decomposition } = await team.planMap('What is in the source?', [], { parallel: true });
  expect(decomposition).toMatchObject({ serial: false, at_once: 2 });
  expect(await team.runs()).toEqual([]);

  const report = await team.map('What is in the source?');
  expect(report).toMatchObject({ status: 'accepted', answer: '- one\n- Shared.\n- two', map: { atOnce: 1 } });
  expect(report.spending.map(({ role }) => role)).toContain('planner');
  expect(existsSync(join(here.dir, '.task-manifest/outputs/a/result.json'))).toBe(true);
  await expect(team.amend('Only the tests')).rejects.toThrow(/no contract to amend/);
  await expect(team.map('Rename {} everywhere', ['src/a.js'])).rejects.toThrow(/not fanned out.*troupe delegate/);
});

const subtasks = (count: number) =>
  Array.from({ length: count }, (_, n) => ({ id: `i${n}`, description: `Say <${n}>` }));

test('a cut that is killed goes on at `resume`, and what it had spent counts', async () => {
  const here = world({ 'src/a.js': 'one' });
  const cutting = latch();
  await withModel(here, async (turn) => {
    if (!turn.prompt.includes('planner of a fan-out')) return done(itemOf(turn));
    if (turn.results.length === 0) return callTool('read_file', { file_path: 'src/a.js' });
    await cutting.hold();
    return say({ items: subtasks(4) });
  });
  const first = here.start('map', 'What is in the source?', '--yes');
  first.child.stdin.end();
  await cutting.holding(1);
  const status = async () => (await here.troupe('status', '--json')).json;
  const { usage: before } = await vi.waitUntil(() => status().then((now) => now.usage?.inputTokens > 0 && now), 60_000);
  first.child.kill('SIGKILL');
  await first.ended;
  cutting.open();

  const { code, json } = await here.troupe('resume', '--json');
  expect([code, ids(json.results)]).toEqual([0, ['i0', 'i1', 'i2', 'i3']]);
  // One turn before the kill, and two after it.
  expect(json.spending[0]).toMatchObject({ role: 'planner', usage: { inputTokens: 3 * before.inputTokens } });
});

test('a large cut waits for approval as a map, and a refusal or a question is an error that the run counts', async () => {
  const here = world();
  const replies = [{ items: subtasks(4) }, { refusal: 'It is one change.' }, { question: 'Which source?' }];
  await withModel(here, (turn) => (turn.prompt.includes('planner of a fan-out') ? say(replies.shift()) : done('Yes.')));
  const team = await here.team();
  expect(await team.map('What is there?')).toMatchObject({ status: 'waiting', results: [], map: { items: 4 } });
  expect((await team.approve()).status).toBe('accepted');

  await expect(team.map('What is there?')).rejects.toMatchObject({
    code: 'not-a-map',
    message: expect.stringMatching(/one change.*spent/s),
  });
  expect(await team.status()).toMatchObject({ status: 'failed', spending: [{ role: 'planner' }] });
  await expect(team.map('What is there?')).rejects.toMatchObject({ code: 'no-plan' });
  await expect(team.map('What is there?', [], { budget: { tokens: 5 } })).rejects.toMatchObject({
    code: 'over-budget',
  });
});
