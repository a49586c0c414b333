import { afterAll, expect, test } from 'vitest';
import { scriptedAgent } from '../support/agents.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { httpError, scriptedModel } from '../support/model.js';
import { configure } from '../support/modes.js';
import { subscriber } from '../support/subscriber.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, follow, newPage, press, served } from './browser.js';

afterAll(closeBrowser);

const listed = (page, words: RegExp) =>
  page.getByRole('navigation', { name: 'Roster' }).getByRole('link', { name: words });

test('lists the declared members, and says what each does and why it waits, as the terminal does', async (context) => {
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  configure(here, { members: [{ name: 'core', domain: 'money' }] });
  const team = await here.team();
  await page.goto(`${await served(team)}#/members`);
  await listed(page, /core no agent money/).waitFor();

  const agent = commandAgent(
    here,
    `if (owner === 'core') return { reply: await tool('ask', { to: 'docs', text: 'Which words?' }) };
    sh(${JSON.stringify(held.wait)});
    return { reply: 'Plain ones.' };`,
  );
  const limited = scriptedAgent('openai-compatible', await scriptedModel(() => httpError(429)));
  configure(here, {
    ...agent.settings,
    agents: { ...agent.settings.agents, limited },
    members: [
      { name: 'core', domain: 'amounts' },
      { name: 'docs' },
      { name: 'api', agent: 'limited' },
      { name: 'ops' },
    ],
  });
  await listed(page, /core asleep amounts/).waitFor();

  await team.pause('ops');
  await Promise.all(['core', 'core', 'api', 'ops'].map((name) => team.send(name, 'Round how?')));
  const { run } = await team.run(
    { tasks: [writes('guide', 'guide.txt', { owner: 'writer', run: `${held.wait}; echo > guide.txt` })] },
    { solo: true, wait: false },
  );
  const doing = page.getByRole('list', { name: 'What it is doing' });
  const shows = async (member: RegExp, ...lines: (string | RegExp)[]) => {
    await listed(page, member).click();
    for (const line of lines) await doing.getByText(line).waitFor();
  };
  await shows(/core waits for a peer/, 'a reply from docs, about the message from you, "Round how?"', '1 message in');
  await shows(/docs thinking/, 'the question from core, "Which words?"');
  await shows(/api provider paused/, /It has put off .* limited is paused/);
  await shows(/writer at work/, `guide in ${run}`);
  await shows(/ops paused/, '1 message in its queue');
  const { stdout } = await here.troupe('members');
  expect(stdout).toMatch(/core +waits for a peer.*ops +paused.*It waits for a reply from docs/s);

  await press(page, 'Let it go on');
  await listed(page, /ops thinking/).waitFor();
  await page.evaluate(() => location.assign('#/members?member=cor'));
  await page.getByText('There is no member named "cor".').waitFor();
});

test("keeps a person's whole talk with a member apart from the team's mail, and edits its notes", async (context) => {
  const page = await newPage(context);
  const here = world();
  const agent = commandAgent(
    here,
    `return { reply: '<b>Cents.</b> ' + 'Why. '.repeat(1000) + 'The end.', keep: true };`,
  );
  configure(here, { ...agent.settings, members: [{ name: 'core' }, { name: 'docs' }] });
  const team = await here.team();
  await page.goto(`${await served(team)}#/members?member=core`);
  await page.getByText('Mail is kept for 30 days.').waitFor();
  await page.getByLabel('Write to core').fill('How are amounts kept?');
  await press(page, 'Send');
  const talk = page.getByRole('log', { name: 'Conversation' });
  await talk.getByText('core keeps it as the note').waitFor();
  await talk.getByText('<b>Cents.</b>').waitFor();

  await team.pause('core');
  const { nc, prefix } = await subscriber(here);
  for (let n = 1; n <= 250; n++) {
    const mail = {
      v: 1,
      id: `m${n}`,
      from: 'member.docs',
      to: 'member.core',
      type: 'message',
      body: { text: `Word ${n}.` },
    };
    await nc.request(`${prefix}.member.core.inbox`, JSON.stringify({ ...mail, at: new Date().toISOString() }), {
      timeout: 100_000,
    });
  }
  await page.goto(`${await served(await here.team())}#/members?member=core`);
  await talk.getByText('How are amounts kept?').waitFor();
  await talk.getByRole('button', { name: 'Show all 5,022 characters' }).click();
  await talk.getByText('The end.').waitFor();
  expect(await talk.getByText('Word').count()).toBe(0);

  await follow(page, 'Team mail');
  const mail = page.getByRole('log', { name: 'Team mail' });
  for (let shown = 40; shown < 250; shown += 40) {
    await mail.getByText(`Word ${251 - shown}.`).waitFor();
    await press(mail, 'Show earlier messages');
  }
  await mail.getByText('There is nothing earlier.').waitFor();
  expect(await mail.getByRole('listitem').count()).toBe(250);
  expect(await mail.getByText(/^Word/).allTextContents()).toEqual(
    Array.from({ length: 250 }, (_, at) => `Word ${at + 1}.`),
  );

  for (const city of ['Oslo', 'Lima', 'Rome', 'Baku', 'Doha', 'Suva', 'Riga']) await team.remember('core', city);
  await follow(page, 'Notes');
  await page.getByLabel('What core should remember').fill('Refunds go by wire.');
  await press(page, 'Add note');
  const notes = page.getByRole('list', { name: 'Notes' });
  await notes.getByText('Refunds go by wire.').waitFor();
  await page.getByLabel('Find a note').fill('lima');
  await press(notes, 'Remove');
  await notes.getByText('gone for good').waitFor();
  expect((await team.members('core'))[0].notes).toHaveLength(9);
  await press(notes, 'Remove');
  await page.getByText('No note has those words.').waitFor();
  expect((await team.members('core'))[0].notes).toHaveLength(8);
});

test('leads to all the mail of a timeline, and to the end of a long message', async (context) => {
  const page = await newPage(context);
  const [here, held] = [world(), await gate()];
  const team = await here.team();
  const task = writes('a', 'a.txt', { owner: 'core', run: held.wait });
  await team.run({ tasks: [task] }, { solo: true, wait: false });
  await held.reached();
  await team.pause('core');
  await team.send('core', `${'Long. '.repeat(500)}The end.`);
  await Promise.all(Array.from({ length: 110 }, (_, at) => team.send('core', `Word ${at}.`)));
  await page.goto(`${await served(team)}#/timeline`);
  await press(page, 'Show earlier');
  await press(page, 'Show all 3,008 characters');
  await page.getByText('The end.').waitFor();
});
