import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { callTool, inOrder, run, scriptedModel } from '../../support/model.js';
import { writeFiles } from '../../support/scratch.js';
import { askPeer, callAgent, settingsOf } from '../call.js';
import { conforms, probes } from './conformance.js';

conforms('gemini');
probes('gemini');

test("it uses the login in the user's home, and leaves the settings as they were", async () => {
  const settings = settingsOf(scriptedAgent('gemini', await scriptedModel(inOrder())));
  const { GEMINI_API_KEY, ...env } = settings.env;
  writeFiles(env.HOME, { '.gemini/.env': `GEMINI_API_KEY=${GEMINI_API_KEY}\n` });
  const saved = () => readFileSync(join(env.HOME, '.gemini/settings.json'), 'utf8');
  const before = saved();

  expect((await callAgent({ ...settings, env })).ending).toEqual({ kind: 'finished' });
  expect(saved()).toBe(before);
});

test("under GitHub Actions its commands get Troupe's variables, and a call that is stopped has its tokens counted", async () => {
  const model = await scriptedModel(inOrder(run('echo "at $TROUPE_REPORT"'), callTool('ask', { question: 'Hm?' })));
  const settings = settingsOf(scriptedAgent('gemini', model));
  const stop = new AbortController();
  const tools = [{ ...askPeer, call: () => new Promise<string>(() => stop.abort()) }];
  const { call, ending, usage, totals } = await callAgent(
    { ...settings, env: { ...settings.env, GITHUB_SHA: '0'.repeat(40) } },
    { tools, signal: stop.signal },
  );

  expect.soft(model.turns[1].results[0]).toContain(`at ${call.env.TROUPE_REPORT}`);
  expect({ ending, usage, first: totals[0] }).toMatchObject({
    ending: { kind: 'aborted' },
    usage: { inputTokens: 200, outputTokens: 20 },
    first: { inputTokens: 100 },
  });
});
