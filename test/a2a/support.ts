import { randomUUID } from 'node:crypto';
import { parseSseStream } from '@a2a-js/sdk';
import { commandAgent } from '../support/command-agent.js';
import { configure, members } from '../support/members.js';
import { troupeScript, type World, world } from '../support/world.js';

/** A team whose planner and members do as the words say. `hold` is a command at which the agents are held. */
export function team(hold = 'true') {
  const here = world();
  const agent = commandAgent(
    here,
    `const hold = () => sh(${JSON.stringify(hold)});
    if (role === 'member') {
      const { text } = pack.message;
      if (text.includes('slowly')) hold();
      if (text.includes('budget') && !pack.answers.length) await tool('ask_person', { question: 'How much?' });
      return { reply: owner + ' heard: ' + text + (pack.answers[0]?.answer ?? ''), learned: ['Somebody asked about tables.'], keep: true };
    }
    if (role === 'planner') {
      if (prompt.includes('Ponder')) hold();
      if (prompt.includes('Ask me first') && !prompt.includes('In French')) return { question: 'Which language?' };
      if (prompt.includes('Is it done?')) return { level: 'L1', answer: 'It is.' };
      const file = [...prompt.matchAll(/Write (\\w+\\.txt)/g)].map((found) => found[1]).sort().at(-1);
      const verification = [{ test_passes: 'grep -q hello ' + file }];
      if (file === 'manual.txt') verification.push({ manual: 'It reads well.' });
      const description = (file === 'deploy.txt' ? '[side-effect] Make ' : 'Make ') + file;
      return { level: 'L1', contract: { tasks: [{ id: 'write', description, outputs: [{ file }], verification }] } };
    }
    if (role === 'reviewer') return { verdict: 'pass' };
    const file = /Make (\\w+\\.txt)/.exec(prompt)[1];
    if (file === 'slow.txt' || file === 'deploy.txt') hold();
    if (file === 'manual.txt' && !pack.answers.length) await tool('ask', { text: 'To whom?' });
    write(file, file === 'wrong.txt' ? 'bye' : 'hello ' + (pack.answers[0]?.answer ?? 'world'));
    return { status: 'DONE', summary: 'Written.' };`,
  );
  configure(here, { members, ...agent.settings });
  return { here, agent };
}

export function message(text: string, more: object = {}) {
  return { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...more };
}

export const stateOf = ({ status }) => status.state.replace('TASK_STATE_', '');
export const textOf = ({ status }) => status.message.parts[0].text;

/** Starts the command, and gives a caller that speaks the protocol as it is on the wire. */
export async function serve(here: World, env: Record<string, string> = {}) {
  const server = here.startNode([troupeScript, 'a2a', '--json'], { env });
  await server.printed('}');
  const printed = JSON.parse(server.output.stdout);
  const { url, token } = printed;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'a2a-version': '1.0' };
  const post = (method: string, params: object, path = '', signal?: AbortSignal) =>
    fetch(url + path, {
      method: 'POST',
      headers,
      signal,
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    });
  /** Resolves with the result, or with the error. */
  async function call(method: string, params: object, path = '') {
    const { result, error } = await (await post(method, params, path)).json();
    return error ?? result.task ?? result;
  }
  async function* stream(method: string, params: object, signal?: AbortSignal) {
    for await (const { data } of parseSseStream(await post(method, params, '', signal))) yield JSON.parse(data).result;
  }
  return {
    ...server,
    printed,
    url,
    token,
    headers,
    call,
    stream,
    send: (text: string, more: object = {}) => call('SendMessage', { message: message(text, more) }),
    begin: (sent: object, path = '') =>
      call('SendMessage', { message: sent, configuration: { returnImmediately: true } }, path),
    async kill() {
      server.child.kill('SIGKILL');
      await server.ended;
    },
  };
}

export async function rest<T>(events: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const event of events) all.push(event);
  return all;
}
