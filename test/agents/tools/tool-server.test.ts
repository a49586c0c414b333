import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import type { AgentCall } from '../../../src/agents/agent.js';
import { withToolServer } from '../../../src/agents/tools/tool-server.js';
import { askPeer } from '../call.js';

const send = {
  name: 'send',
  description: 'Sends.',
  input: z.object({}),
  call: () => Promise.reject(new Error('Not to a stranger.')),
};
const call = { role: 'leaf', tools: [askPeer, send], env: { NO_PROXY: 'example.test' } } as unknown as AgentCall;

async function connect({ url, token }) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return client;
}

test('the tools are listed and called, and each refusal has its reason', () =>
  withToolServer(call, async ({ env }, server) => {
    const client = await connect(server);
    const result = (text: string, isError: boolean) => ({
      content: [{ type: 'text', text: expect.stringContaining(text) }],
      isError,
    });

    expect((await client.listTools()).tools).toMatchObject([
      { name: 'ask', inputSchema: { required: ['question'] } },
      { name: 'send' },
    ]);
    expect(await client.callTool({ name: 'ask', arguments: { question: 'Hm?' } })).toEqual(result('says 42', false));
    expect(await client.callTool({ name: 'ask' })).toEqual(result('question', true));
    expect(await client.callTool({ name: 'send' })).toEqual(result('Not to a stranger.', true));
    expect(await client.callTool({ name: 'dispatch' })).toEqual(result('a leaf may only call these: ask, send', true));
    expect(env.NO_PROXY).toBe('example.test,127.0.0.1');
  }));

test('the token of one call is no good for another', () =>
  withToolServer(call, (_, first) =>
    withToolServer(call, async (_, second) => {
      await expect(connect({ url: first.url, token: second.token })).rejects.toMatchObject({ code: 401 });
    }),
  ));

test('a web page is refused, even with the token', () =>
  withToolServer(call, async (_, { url, token }) => {
    const headers = { authorization: `Bearer ${token}`, origin: 'http://example.test' };
    expect((await fetch(url, { method: 'POST', headers })).status).toBe(403);
  }));
