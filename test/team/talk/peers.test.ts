import { expect, test } from 'vitest';
import { circleThrough } from '../../../src/machines/talk/circle.js';
import { mailIn, thinkers, whose } from '../../support/members.js';
import { callTool, inOrder, say, write } from '../../support/model.js';
import { git } from '../../support/repository.js';
import { subscriber } from '../../support/subscriber.js';

const passOn = ({ results }) => say({ reply: results.join('\n') });

test('two members that thank each other are capped, and the leader asks a person', async () => {
  const { here, model } = await thinkers(
    ({ prompt, results }) => {
      if (mailIn(prompt) === 'Greet db')
        return results.length === 0 ? callTool('message', { to: 'db', text: 'Hello' }) : say({ learned: [] });
      return say(prompt.includes('From leader') ? { learned: [] } : { reply: 'Thank you!' });
    },
    undefined,
    { thread_cap: 4 },
  );
  const team = await here.team();
  await team.send('api', 'Greet db');
  await team.drained();

  expect(model.prompts.map(whose)).toEqual(['api', 'db', 'api', 'db', 'api']);
  const [question, ...others] = await team.questions();
  expect([question.asker, question.text, others]).toEqual(['leader', expect.stringContaining('cap of 4'), []]);
  await team.settle(question.id, { text: 'Stop it.' });
  await team.drained();
  expect(await team.questions()).toEqual([]);
  for (const { notes } of await team.members()) expect(notes.at(-1).text).toContain("The person's answer: Stop it.");
});

test('members that ask each other at the same moment both answer, and their circle is put to a person', async () => {
  let arrive;
  let arrived = 0;
  const both = new Promise((resolve) => {
    arrive = () => ++arrived === 2 && resolve(null);
  });
  const { here } = await thinkers(async (turn) => {
    if (mailIn(turn.prompt) === 'You first') return say({ reply: 'Very well.' });
    if (turn.results.length > 0) return passOn(turn);
    if (mailIn(turn.prompt) !== 'Begin') return say({});
    arrive();
    await both;
    return callTool('ask', { to: whose(turn.prompt) === 'api' ? 'db' : 'api', text: 'You first' });
  });
  const team = await here.team();
  const answers = await Promise.all([team.ask('api', 'Begin'), team.ask('db', 'Begin')]);
  expect(answers.map(({ status }) => status)).toEqual(['answered', 'answered']);
  expect(answers.map(({ text }) => text).join()).toMatch(
    /circle: (api waits for db, who waits for api|db waits for api, who waits for db)/,
  );
  expect(here.notices.join()).toMatch(/circle: \w+ waits for \w+, who waits for/);

  const [question, ...others] = await team.questions();
  expect([question?.text, others]).toEqual([expect.stringMatching(/circle: \w+ waits for \w+, who waits for/), []]);
  await team.settle(question.id, { text: 'The API decides.' });
  await team.drained();
  expect(await team.questions()).toEqual([]);
  for (const { notes } of await team.members()) expect(notes.at(-1).text).toContain('answer: The API decides.');

  const waits = new Map(Object.entries({ a: ['x', 'b'], b: ['c'], c: ['a', 'b'], d: ['b'] }));
  expect([circleThrough('a', waits), circleThrough('d', waits)]).toEqual([['a', 'b', 'c'], undefined]);
});

test("a peer's question to a person is put in the asker's name, and unknown names are refused", async () => {
  const { here } = await thinkers((turn) => {
    if (whose(turn.prompt) === 'db') return callTool('ask_person', { question: 'Postgres?' });
    const asking = ['bd', 'leader', 'db'].map((to) => callTool('ask', { to, text: 'Which engine?' }));
    return inOrder(callTool('roster'), ...asking, passOn)(turn);
  });
  const team = await here.team();
  const waiting = await team.ask('api', 'Which engine?');
  expect(waiting).toMatchObject({ status: 'waiting', text: 'db asks: Postgres?' });
  const { reply } = await team.settle(waiting.question, { text: 'Yes.' });
  for (const part of ['db: the tables (db/**)', 'Did you mean "db"', 'leader is no peer', 'A person answered: Yes.'])
    expect(reply.text).toContain(part);
});

test('a boundary moves when both agree and the leader has recorded it, or when a person approves', async () => {
  const { here } = await thinkers((turn) => {
    if (whose(turn.prompt) === 'db') return say({ agree: mailIn(turn.prompt) === 'db/view.sql', reply: 'My reason.' });
    const path = mailIn(turn.prompt);
    return inOrder(callTool('propose_boundary', { path, reason: path }), passOn)(turn);
  });
  const team = await here.team();
  const paths = async () => (await team.members('api'))[0].paths;

  expect((await team.ask('api', 'db/view.sql')).text).toBe('The leader has moved db/view.sql from db to api.');
  expect((await team.ask('api', 'db/core.sql')).text).toContain('db does not agree: My reason.');
  expect(await paths()).toEqual(['api/**', 'db/view.sql']);
  expect(await here.troupe('approve')).toMatchObject({ code: 0, stdout: 'db/core.sql belongs to api now.\n' });
  await team.ask('api', 'db/other.sql');
  await team.settle((await team.questions())[0].id, { approve: false });
  expect(await paths()).toEqual(['api/**', 'db/view.sql', 'db/core.sql']);
  expect(await team.questions()).toEqual([]);
});

test("an owner at work takes a peer's path over by an agreement, which outlasts the run", async () => {
  const { here } = await thinkers(
    (turn) => {
      if (whose(turn.prompt) === 'db') return say({ agree: turn.prompt.includes('move db/index'), reply: 'So I say.' });
      const isFirst = turn.prompt.includes('Route one');
      const [own, wanted] = isFirst ? ['api/one', 'db/index'] : ['api/two', 'db/core'];
      const edits = [write(own, 'x'), write(wanted, 'x')];
      if (whose(turn.prompt) === 'leaf') return inOrder(...edits, say({ status: 'DONE' }))(turn);
      const proposal = callTool('propose_boundary', { path: wanted, reason: 'For the route.' });
      // After a person's approval it goes on in its conversation, and is told to name the path.
      return inOrder(proposal, ...edits, say({ status: 'DONE', needs: [wanted] }))(turn);
    },
    { 'README.md': '' },
  );
  const team = await here.team();
  const route = (id) => ({ id, description: `Route ${id}`, outputs: [{ file: `api/${id}` }], retries: 0 });

  const first = await team.run({ tasks: [route('one')] }, { solo: true });
  expect(first).toMatchObject({ status: 'accepted', claims: [{ owner: 'api', paths: ['db/index'] }] });
  expect(first.claims[0]).not.toHaveProperty('from');
  expect(first.tasks[0].failures[0].reason).toContain('db/index');
  expect(first.spending.filter(({ member }) => member === 'db')).toMatchObject([{ task: 'one', role: 'member' }]);

  const moved = {
    id: 'moved',
    description: 'Moved',
    outputs: [{ file: 'db/index' }],
    run: 'mkdir -p db; echo y > db/index',
  };
  const second = await team.run({ tasks: [route('two'), { ...moved, standalone: true }] });
  expect(second).toMatchObject({ status: 'waiting', tasks: [{ waitsFor: 'answer' }, { owner: 'api' }] });
  expect((await here.troupe('approve', '--wait-id', 'another', '--json')).stdout).toContain('outdated');
  const short = await here.troupe('approve', '--wait-id', second.tasks[0].waitId, '--json', '--budget', '1k');
  expect(short.json).toMatchObject({ status: 'waiting', tasks: [{ waitsFor: 'budget' }, {}] });
  const run = await team.resume({ budget: { tokens: 1_000_000 } });
  expect(run).toMatchObject({ status: 'accepted', claims: [{ task: 'two', paths: ['db/core'] }] });
  expect(git(here.dir, 'show', `${run.branch}:db/core`)).toBe('x');
});

test('a member dispatches a leaf in its own paths; the leaf may ask it, and nothing else', async () => {
  const { here, model } = await thinkers(
    (turn) => {
      if (whose(turn.prompt) === 'leaf') {
        return inOrder(
          callTool('dispatch', { goal: 'More', paths: ['api/more'] }),
          callTool('message', { to: 'db', text: 'Psst' }),
          callTool('ask', { to: 'db', text: 'Psst' }),
          callTool('ask', { text: 'Which word?' }),
          ({ results }) => write('api/word', results[3]),
        )(turn);
      }
      if (mailIn(turn.prompt) === 'Which word?') return say({ reply: 'swordfish' });
      const dispatch = (path) =>
        callTool('dispatch', { goal: 'Write the word', paths: [path], checks: [`test -s ${path}`] });
      return inOrder(dispatch('db/word'), dispatch('api/word'), passOn)(turn);
    },
    { 'README.md': '' },
  );
  const team = await here.team();
  const { heard, hears, prefix } = await subscriber(here);
  const { text } = await team.ask('api', 'Write the word');
  await team.drained();

  const report = await team.status();
  expect(text).toMatch(new RegExp(`only in your own paths.*db/word.*${report.run}`, 's'));
  expect([report.status, git(here.dir, 'show', `${report.branch}:api/word`)]).toEqual(['accepted', 'swordfish']);
  expect(model.turns.findLast(({ prompt }) => whose(prompt) === 'leaf').results.slice(0, 3)).toEqual([
    expect.stringContaining('"dispatch" is refused: a leaf may only call'),
    expect.stringContaining('"message" is refused: a leaf may only call'),
    expect.stringContaining('a leaf writes only to its dispatcher, api'),
  ]);
  expect(heard.filter(({ to }) => to === 'member.db')).toEqual([]);
  expect((await hears(({ body }) => body?.text === 'swordfish' && !body.job)).subject).toMatch(
    new RegExp(`^${prefix}\\.leaf\\..*\\.inbox$`),
  );
});

test("thinking for a leaf's sake uses the task's agent if no other is named, and counts against the run's budget", async () => {
  const { here } = await thinkers(
    (turn) => {
      if (whose(turn.prompt) === 'api')
        return inOrder(...Array(6).fill(callTool('roster')), say({ reply: 'Go on.' }))(turn);
      return inOrder(callTool('ask', { text: 'May I?' }), write('api/one', 'x'))(turn);
    },
    { 'README.md': '' },
    { budget: { tokens: 1200, reserve: 400 }, default_agent: undefined },
  );
  const team = await here.team();
  const tasks = [
    { id: 'one', description: 'One', agent: 'thinker', outputs: [{ file: 'api/one' }] },
    { id: 'two', description: 'Two', agent: 'thinker', outputs: [{ file: 'api/two' }], depends_on: ['one'] },
  ];
  // The leaf's own three turns would leave room for the second task.
  expect(await team.run({ tasks })).toMatchObject({
    usage: { inputTokens: 1000, outputTokens: 100 },
    tasks: [{ state: 'accepted' }, { waitsFor: 'budget' }],
  });
});
