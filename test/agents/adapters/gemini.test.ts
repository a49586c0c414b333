import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { inOrder, scriptedModel } from '../../support/model.js';
import { writeFiles } from '../../support/scratch.js';
import { callAgent, settingsOf } from '../call.js';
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
