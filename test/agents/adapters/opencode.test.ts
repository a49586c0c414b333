import { expect, test } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { inOrder, scriptedModel } from '../../support/model.js';
import { callAgent, settingsOf } from '../call.js';
import { conforms, probes } from './conformance.js';

conforms('opencode');
probes('opencode');

test("a user's inline configuration may have comments and one word for all permissions", async () => {
  const settings = settingsOf(scriptedAgent('opencode', await scriptedModel(inOrder())));
  const { log } = await callAgent({
    ...settings,
    command: ['sh', '-c', 'echo "$OPENCODE_CONFIG_CONTENT"'],
    env: { OPENCODE_CONFIG_CONTENT: '{ /* Mine. */ "permission": "allow", }' },
  });
  expect(log).toContain('"permission":{"*":"allow","task":"deny"}');
});
