import { expect } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { configure } from '../support/members.js';
import { slowTest } from '../support/needs.js';
import { world } from '../support/world.js';
import { serve } from './support.js';

slowTest("two teams ask each other's members, see a circle, and start no work for each other", async () => {
  const env = { TROUPE_A2A_TOKEN: 'the-token-of-both', THEIRS: 'the-token-of-both' };
  const [north, south] = [world(), world()];
  const servers = [await serve(north, env), await serve(south, env)];
  const agents = [north, south].map((here, at) => {
    const agent = commandAgent(
      here,
      `const { text } = pack.message;
      if (text === 'Tokens?') return { reply: String(JSON.stringify(process.env).includes('the-token-of-both')) };
      if (text === 'Change it') return { reply: await tool('dispatch', { goal: 'Write it', paths: ['own/a.txt'] }) };
      return { reply: await tool('ask', { to: 'far', text: text.replace('Pass on: ', '') }) };`,
    );
    const far = { name: 'far', a2a: `${servers[1 - at].url}/members/near`, token_env: 'THEIRS' };
    configure(here, { ...agent.settings, members: [{ name: 'near', domain: 'ours', paths: ['own/**'] }, far] });
    return agent;
  });
  const ask = async (at: number, text: string) =>
    (await servers[at].send(text, { metadata: { member: 'near' } })).artifacts[0].parts[0].text;

  for (const at of [0, 1]) expect(await ask(at, 'Pass on: Tokens?')).toMatch(/^far replies.*\nfalse\n/s);
  expect(agents[0].calls()[0].prompt).toContain('From an agent outside the team');
  expect(await ask(0, 'Pass on: Change it')).toContain('"dispatch" is refused');
  expect(await servers[0].send('Tokens?', { metadata: { member: 'far' } })).toMatchObject({ code: -32602 });
  expect((await servers[0].call('GetExtendedAgentCard', {})).skills).toMatchObject([{ id: 'near' }]);
  expect(await ask(0, 'Round and round')).toContain('That would close a circle');
});
