import { expect, test } from 'vitest';
import type { AgentSettings } from '../../../src/contract/model.js';
import { callAgent } from '../call.js';

const program = (source: string, env = {}): AgentSettings => ({
  use: 'command',
  command: [process.execPath, '--input-type=module', '-e', `import fs from 'node:fs'; ${source}`],
  args: [],
  env,
});
const reporting = (report: object) => `fs.writeFileSync(process.env.TROUPE_REPORT, '${JSON.stringify(report)}');`;

test('it gets the prompt on standard input, reports usage, and its exit code decides nothing', async () => {
  const usage = { inputTokens: 7, outputTokens: 3, usd: 0.5 };
  const source = `${reporting({ usage })} console.log(fs.readFileSync(0).length); console.error('noise'); process.exitCode = 127`;
  const outcome = await callAgent(program(source), { prompt: 'x'.repeat(300_000) });
  expect(outcome).toMatchObject({ ending: { kind: 'finished' }, text: '300000', usage });
});

test('it signals a fault of its provider in its report', async () => {
  const fault = { kind: 'limited', message: 'Slow down.', retryAfterMs: 1000 };
  expect((await callAgent(program(reporting({ fault })))).ending).toEqual(fault);
});

test('it reaches its tools with a single request', async () => {
  const { text } = await callAgent(
    program(`
      const response = await fetch(process.env.TROUPE_MCP_URL, {
        method: 'POST',
        headers: { authorization: 'Bearer ' + process.env.TROUPE_MCP_TOKEN, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'ask', arguments: { question: 'Well?' } } }),
      });
      console.log(await response.text());`),
  );
  expect(text).toContain('says 42');
});

test('neither a key nor the token comes back', async () => {
  const settings = program('console.log(process.env.ODD, process.env.TROUPE_MCP_TOKEN)', { ODD: 'made-up-value' });
  const { text, log } = await callAgent({ ...settings, apiKeyEnv: 'ODD' });
  expect([text, log.trim()]).toEqual(['[hidden] [hidden]', '[hidden] [hidden]']);
});

test('only the end of a long output is kept', async () => {
  const { text } = await callAgent(program(`console.log('line\\n'.repeat(200_000) + 'last')`));
  expect(text.length).toBeLessThanOrEqual(256 * 1024);
  expect(text.endsWith('last')).toBe(true);
});

test('one that a signal ends has failed', async () => {
  expect((await callAgent(program(`process.kill(process.pid, 'SIGKILL')`))).ending.kind).toBe('failed');
});
