import { expect, test } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { inOrder, run, type Step, scriptedModel } from '../../support/model.js';
import { callAgent, settingsOf } from '../call.js';
import { json, rawServer } from '../server.js';
import { conforms, probes } from './conformance.js';

conforms('codex');
probes('codex');

test('a plan that does not include Codex is rejected', async () => {
  const server = await rawServer(json(429, { error: { type: 'usage_not_included' } }));
  const { ending } = await callAgent(settingsOf(scriptedAgent('codex', server)));
  expect(ending).toEqual({ kind: 'rejected', message: expect.stringContaining('upgrade to Plus') });
});

test('a context that fills up in mid-task fails the call, and one that never had room rejects it', async () => {
  const full = { raw: { error: { message: 'Too long.', code: 'context_length_exceeded' }, status: 400 } };
  const endingOf = async (...steps: Step[]) =>
    (await callAgent(settingsOf(scriptedAgent('codex', await scriptedModel(inOrder(...steps)))))).ending;
  expect(await endingOf(run('true'), full)).toEqual({
    kind: 'failed',
    message: expect.stringMatching(/ran out of room.*filled up/s),
  });
  expect(await endingOf(full)).toEqual({
    kind: 'rejected',
    message: expect.stringMatching(/ran out of room.*too small/s),
  });
});
