import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assign, createMachine } from 'xstate';
import { envelopeOf, reply, tell } from '../../../src/index.js';
import { madeUpKey } from '../../support/agents.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { configure, mailIn, members, thinkers } from '../../support/members.js';
import { callTool, inOrder, run, say } from '../../support/model.js';
import { slowTest } from '../../support/needs.js';
import { subscriber } from '../../support/subscriber.js';
import { world } from '../../support/world.js';

test('a member answers from its notes and files, keeps what it learned, and its edits are discarded', async () => {
  const { here, model } = await thinkers(
    inOrder(
      run('cat api/port; echo spoilt > api/port; touch stray'),
      callTool('remember', { text: `The key is ${madeUpKey}.` }),
      callTool('recall', { query: 'keys' }),
      ({ results }) => callTool('report', { reply: results[0], learned: ['api/port holds the port.'] }),
    ),
    { 'api/port': '8123\n' },
  );
  const team = await here.team();
  await team.remember('api', 'Ports are never below 8000.');

  expect(await team.ask('api', 'Which port?')).toMatchObject({
    from: 'api',
    status: 'answered',
    text: expect.stringContaining('8123'),
  });
  expect((await team.ask('api', 'Which port, again?')).text).toContain('8123');
  expect(existsSync(join(here.dir, 'stray'))).toBe(false);
  expect(model.prompts[0]).toContain('Ports are never below 8000. (person)');
  expect(model.prompts[1]).toContain('api/port holds the port. (question from user)');
  expect(model.turns[3].results[2]).toContain('The key is');
  const [api] = await team.members('api');
  expect(api.usage).toEqual({ inputTokens: 1000, outputTokens: 100, usd: null });
  expect(JSON.stringify(api.notes)).not.toContain(madeUpKey);
  await expect(team.ask('apo', 'Hello?')).rejects.toThrow('Did you mean "api"');
});

test('with no agent a message is kept as a note, and ask says how to get one', async () => {
  const here = world();
  configure(here, { members });
  expect(await here.troupe('send', 'api', 'Refunds are negative.')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Sent to api.\napi keeps it as the note \w+\.\n$/),
  });
  expect(await here.troupe('ask', 'api', 'Why?')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('npm install -g'),
  });
  const team = await here.team();
  expect((await team.members('api'))[0].notes).toMatchObject([
    { text: 'Refunds are negative.', source: 'message from user' },
  ]);
  await team.send('leader', 'Hello there', { thread: 'greeting' });
  await team.drained();
  expect(await team.replies('greeting')).toMatchObject([
    { from: 'leader', text: expect.stringContaining('troupe members') },
  ]);
  expect(await team.setAside()).toEqual([]);
});

test("a reply reaches a plain NATS client as an event, and a user's machine in its inbox", async () => {
  const { here } = await thinkers(({ prompt }) => say({ reply: `Re: ${mailIn(prompt)}` }));
  const curious = createMachine({
    context: { heard: [] },
    on: {
      go: { actions: tell('api', { type: 'question', text: 'From a machine' }) },
      reply: { actions: assign({ heard: ({ event }) => [envelopeOf(event).from, event.text] }) },
    },
  });
  const echo = createMachine({ on: { question: { actions: reply(({ event }) => event.text) } } });
  const team = await here.team({ machines: { curious, echo } });
  await team.spawnMember({ name: 'echo', machine: 'echo' });
  await team.spawnMember({ name: 'curious', machine: 'curious' });
  await team.members();
  const { nc, prefix, hears } = await subscriber(here);
  const inbox = `${prefix}.member.api.inbox`;

  nc.publish(inbox, 'Plain text');
  expect(await hears(({ subject }) => subject === `${prefix}.event.reply`)).toMatchObject({
    from: 'member.api',
    body: { text: 'Re: Plain text' },
  });
  const envelope = { v: 1, id: 'one', from: 'user', to: 'member.api', at: new Date().toISOString(), thread: 'mine' };
  nc.publish(inbox, JSON.stringify({ ...envelope, type: 'question', body: { text: 'In an envelope' } }));
  expect(await hears(({ type, thread }) => type === 'reply' && thread === 'mine')).toMatchObject({
    body: { text: 'Re: In an envelope' },
  });

  await team.send('curious', { type: 'go' });
  await team.drained();
  expect((await team.snapshot('curious')).context.heard).toEqual(['member.api', 'Re: From a machine']);
  expect(await team.ask('echo', 'Hello?')).toMatchObject({ from: 'echo', text: 'Hello?' });
  await expect(team.ask('curious', 'And you?')).rejects.toThrow('curious cannot take a question');
});

test("a provider's limit makes it try later, and a refused key goes to the asker", async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `const marker = process.env.OUTSIDE + '/limited';
    if (pack.message.text === 'Key?') return { fault: { kind: 'refused', message: 'The key was refused.' } };
    if (fs.existsSync(marker)) return { reply: 'At last.' };
    write(marker, '');
    return { fault: { kind: 'limited', message: 'Too many requests.', retryAfterMs: 1 } };`,
  );
  configure(here, { members, ...agent.settings });
  const team = await here.team();
  expect(await team.ask('api', 'Now?')).toMatchObject({ status: 'answered', text: 'At last.' });
  expect(await team.ask('api', 'Key?')).toMatchObject({ status: 'failed', text: 'scripted: The key was refused.' });
  expect(agent.calls().map(({ role }) => role)).toEqual(['member', 'member', 'member']);
});

test('mail is dealt with once and in order across kill -9, and piles up outside the state', async () => {
  const held = await gate();
  const { here, model } = await thinkers(({ prompt, results }) => {
    const text = mailIn(prompt).slice(0, 2);
    return text === 'm1' && results.length === 0 ? run(held.wait) : say({ reply: text });
  });
  const host = here.start('host');
  await host.printed('Ctrl-C');
  await here.troupe('members');
  const { nc, prefix, hears } = await subscriber(here);
  const texts = ['m0', 'm1', 'm2', 'm3', 'm4', 'm5'];
  // Together they are larger than a member's state may be.
  for (const [n, text] of texts.entries()) {
    const envelope = { v: 1, id: text, from: 'user', to: 'member.api', at: new Date().toISOString(), thread: 'pile' };
    const body = { text: text + ' '.repeat(n > 1 ? 200_000 : 0) };
    nc.publish(`${prefix}.member.api.inbox`, JSON.stringify({ ...envelope, type: 'question', body }));
  }
  await held.reached();
  await hears(({ type, body }) => type === 'shelve.done' && body.job === 'shelve-6');
  host.child.kill('SIGKILL');
  await host.ended;
  held.open();

  const team = await here.team();
  await team.ask('api', 'ok');
  expect((await team.replies('pile')).map(({ text }) => text)).toEqual(texts);
  expect(model.prompts.map((prompt) => mailIn(prompt).trim())).toEqual(['m0', 'm1', ...texts.slice(1), 'ok']);
  expect(await team.setAside()).toEqual([]);
});

test("a member's question waits for a person, who sees it and answers it", async () => {
  const { here } = await thinkers(({ prompt }) =>
    prompt.includes('Answer: Euros')
      ? say({ reply: '12 euros.' })
      : callTool('ask_person', { question: 'Which currency?' }),
  );
  const team = await here.team();
  const asked = await here.troupe('ask', 'api', 'What does it cost?');
  const [{ id }] = await team.questions();
  expect(asked).toMatchObject({
    code: 3,
    stdout: `api asks: Which currency?\n  troupe answer --question ${id} "..."\n`,
  });
  for (const command of ['status', 'members']) expect((await here.troupe(command)).stdout).toContain(asked.stdout);

  expect(await here.troupe('answer', 'Euros')).toMatchObject({ code: 0, stdout: '12 euros.\n' });
  expect(await team.questions()).toEqual([]);
  expect((await team.members('api'))[0].notes[0].text).toContain('a person answered: Euros');
  await expect(team.settle(id, { text: 'Again' })).rejects.toThrow('is open');
});

slowTest(
  'an idle team calls no model, and the 500th wake has at most twice the prompt of the 5th',
  async () => {
    let wakes = 0;
    const { here, model } = await thinkers(() =>
      say({ reply: 'Yes.', learned: [`Invoice rule ${++wakes} rounds half up.`] }),
    );
    const team = await here.team();
    for (let n = 1; n < 500; n++) await team.send('api', `Invoice ${n} is special.`);
    await team.ask('api', 'What of invoice rule 17?');
    await team.drained();

    expect(model.prompts).toHaveLength(500);
    expect(model.prompts[499].length).toBeLessThanOrEqual(2 * model.prompts[4].length);
    expect(model.prompts[499]).toContain('Invoice rule 17 rounds');
    const { status, value, context } = await team.snapshot('api');
    expect([status, value]).toEqual(['asleep', 'idle']);
    expect(JSON.stringify(context).length).toBeLessThan(200);

    await team.close();
    const next = await here.team({ serve: true });
    await next.drained();
    expect((await next.members()).map(({ status }) => status)).toEqual(['asleep', 'asleep']);
    expect(model.turns).toHaveLength(500);
  },
  600_000,
);
