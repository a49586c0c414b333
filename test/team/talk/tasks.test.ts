import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { configure, members } from '../../support/members.js';
import { writeFiles } from '../../support/scratch.js';
import { states, world } from '../../support/world.js';

const SIGNATURE = 'function total(cents: number[], options?: { round: boolean }): number';
const declaring = { file: 'db/total.ts', exports: [{ name: 'total', signature: SIGNATURE }] };

test("workers and reviewers get the goal and the person's answers, and look up a peer's signature at no call", async () => {
  const otherwise = `if (role === 'reviewer') return { verdict: 'pass' };
    for (const { file } of pack.outputs) write(file, task === 'route' ? await tool('interface', { name: 'total' }) : 'x');
    return { status: 'DONE' };`;
  const tasks = [task('route'), task('sum', { outputs: [declaring] })];
  const settings = { review: true, verification: [{ test_passes: 'test -e README.md' }] };
  const here = planned([{ question: 'Which currency?' }, plan(tasks)], { otherwise, settings });
  const team = await here.team();
  await team.goal('show the grand total');
  expect((await team.answer('Only krona.', { yes: true })).status).toBe('accepted');

  expect(await team.diff('route')).toContain(SIGNATURE);
  const calls = [...here.callsOf('leaf'), ...here.callsOf('reviewer')];
  expect([calls.length, here.callsOf('member').length]).toEqual([4, 0]);
  for (const { prompt } of calls) expect(prompt).toMatch(/show the grand total.*Only krona/s);
  expect(here.callsOf('reviewer')[0].prompt).toMatch(/What has yet to run.*`test -e README.md`/s);
  expect(here.callsOf('leaf')[0].prompt).not.toContain('.task-manifest/outputs');
});

test('an owner knows its running task, reads its changes and steers it; only a lasting word becomes a note', async () => {
  const [here, held] = [world(), await gate()];
  const agent = commandAgent(
    here,
    `if (role === 'member') {
      if (pack.message.text.includes('always')) return { keep: true };
      const seen = [fs.readFileSync('api/first', 'utf8'), await tool('changes', { task: 'sum' })];
      seen.push(await tool('steer', { task: 'first', text: 'No.' }), await tool('steer', { task: 'sum', text: 'Add a log.' }));
      return { reply: seen.join('\\n') };
    }
    if (task === 'first') write('api/first', 'landed');
    else if (pack.steers.length > 0) write('db/log', 'logged');
    else { write('db/total.ts', 'a draft\\n'); sh(${JSON.stringify(held.wait)}); }
    return { status: 'DONE' };`,
  );
  configure(here, { ...agent.settings, members });
  const team = await here.team();
  const running = team.run({
    tasks: [
      task('first', { outputs: ['api/first'] }),
      task('sum', { outputs: [declaring], allowed_paths: ['db/**'], depends_on: ['first'] }),
    ],
  });
  await held.reached();

  const { stdout } = await here.troupe('send', 'db', 'also add a log');
  expect(stdout).toMatch(/landed\n.*\+a draft.*Refused: first is api's.*db told sum: Add a log\./s);
  expect(agent.calls().find(({ role }) => role === 'member').prompt).toMatch(/`sum` of db is running.*options\?: \{/s);
  const report = await running;
  expect(report.tasks[1]).toMatchObject({ state: 'accepted', attempts: 1 });
  expect(await team.diff('sum')).toMatch(/\+logged.*\+a draft/s);

  const { note } = (await here.troupe('send', 'db', 'always add a log', '--json')).json;
  expect((await team.members('db'))[0].notes).toMatchObject([{ id: note, text: 'always add a log' }]);
});

test("what a failed check and a person's review taught reaches another owner's next job, unasked", async () => {
  const here = world({ 'docs.txt': '', 'api/old': '', 'db/old': '' });
  const agent = commandAgent(
    here,
    `write(pack.outputs[0].file, 'x');
    if (prompt.includes('docs are stale') || prompt.includes('It also had to change docs.txt')) write('docs.txt', sh('ls api db'));
    return { status: 'DONE' };`,
  );
  const check = `test ! -e api/new || ls api db | cmp -s - docs.txt || { echo "docs are" stale; false; }`;
  const job = (owner, more = {}) => ({
    ...agent.settings,
    members,
    verification: [{ test_passes: check.replace('api/new', `${owner}/new`) }],
    tasks: [task(`in-${owner}`, { owner, outputs: [`${owner}/new`], allowed_paths: ['docs.txt'], ...more })],
  });
  const team = await here.team();
  await team.run(job('api', { verification: [{ manual: 'It reads well.' }] }), { solo: true });
  await team.approve();
  await team.reject(undefined, { reason: 'Say "shall", never "will".' });
  expect(states(await team.approve())).toEqual({ 'in-api': 'accepted' });

  const second = await team.run(job('db'), { solo: true });
  expect(second.tasks[0]).toMatchObject({ state: 'accepted', attempts: 1 });
  expect(agent.calls().at(-1).prompt).toMatch(
    /Lesson: Say "shall", never "will"\. \(api's note, a person's review of "Write in-api"/,
  );
});

test('a steer that goes against a check fails the task at once, and names amend', async () => {
  const [here, held] = [world(), await gate()];
  const agent = commandAgent(
    here,
    `if (pack.steers.length === 0) sh(${JSON.stringify(held.wait)});
    write('name.txt', 'build');
    return { status: 'DONE', torn: true, summary: 'The check wants "make".' };`,
  );
  const team = await here.team();
  const tasks = [task('name', { verification: [{ test_passes: 'grep make name.txt' }] })];
  const running = team.run({ ...agent.settings, tasks }, { solo: true });
  await held.reached();
  await team.steer('name', 'Call it build.');
  expect((await running).tasks[0]).toMatchObject({
    state: 'failed',
    attempts: 1,
    reason: expect.stringMatching(/troupe amend.*The check wants "make"/),
  });
});

test("an owner's steer reaches its own leaf, not a peer's task of that name, and a leaf is not warned off its mission", async () => {
  const [here, held] = [world(), await gate()];
  const leaves = [task('docs', { outputs: ['api/docs'] })];
  const agent = commandAgent(
    here,
    `if (pack.stage === 'plan') return { contract: { tasks: ${JSON.stringify(leaves)} } };
    if (pack.stage === 'think') return { reply: await tool('steer', { task: 'docs', text: 'Shorter.' }) };
    sh(${JSON.stringify(held.wait)});
    write(pack.outputs[0].file, 'steers: ' + pack.steers.length);
    return { status: 'DONE' };`,
  );
  const team = await here.team();
  const mission = { id: 'feature', description: 'Build it', kind: 'mission', owner: 'api', allowed_paths: ['api/**'] };
  const running = team.run({ ...agent.settings, members, tasks: [mission, task('docs', { outputs: ['db/docs'] })] });
  await held.reached(2);
  await team.ask('api', 'Could the docs be shorter?');
  held.open();
  await running;

  expect(await team.diff('feature/docs')).toContain('steers: 1');
  expect(await team.diff('docs')).toContain('steers: 0');
  const { prompt } = agent.calls().find(({ role, owner }) => role === 'leaf' && owner === 'api');
  expect(prompt.match(/^- `\w+` \(\w+\)/gm)).toEqual(['- `docs` (db)']);
});

test("a key in a goal is not stored, and a file with an agent's key is not attached", async () => {
  const key = 'made-up-0123456789-key';
  const agents = { other: { use: 'command', command: ['true'], env: { OTHER_API_KEY: key } } };
  const here = planned([plan([task('one')])]);
  const settings = parse(readFileSync(join(here.dir, 'troupe.yaml'), 'utf8'));
  configure(here, { ...settings, agents: { ...settings.agents, ...agents } });
  writeFiles(here.outside, { 'log.txt': `Sent ${key}.\n` });
  const team = await here.team();
  await expect(team.goal('mend the log', { attach: [join(here.outside, 'log.txt')] })).rejects.toThrow(
    'holds a secret',
  );
  const { goal } = await team.goal(`stop printing ${key} in the log`);
  expect(goal.text).toMatch(/^stop printing .* in the log$/);
  expect(JSON.stringify([goal, here.prompts()])).not.toContain(key);
});

test('an owner is told where to read accepted work that has not been applied', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role !== 'member') { write('db/total.ts', 'in cents\\n'); return { status: 'DONE' }; }
    const isTold = /in the last run.*applied.*\`changes\`.*\`sum\`/s.test(prompt);
    return { reply: isTold ? await tool('changes', { task: 'sum' }) : 'There is no such file.' };`,
  );
  configure(here, { ...agent.settings, members });
  const team = await here.team();
  await team.run({ tasks: [task('sum', { outputs: ['db/total.ts'] })] }, { solo: true });
  expect((await here.troupe('ask', 'db', 'what does total give?')).stdout).toContain('+in cents');
});
