import { expect, test } from 'vitest';
import { scriptedAgent } from '../support/agents.js';
import { httpError, scriptedModel } from '../support/model.js';
import { world } from '../support/world.js';
import { task } from './support.js';

async function runAgainst(status: number, words: string) {
  const here = world();
  const model = await scriptedModel(() => httpError(status, words));
  const agents = { coder: scriptedAgent('openai-compatible', model) };
  const contract = here.contract({ agents, default_agent: 'coder', review: false, tasks: [task('a', 'a.txt')] });
  const { code, stdout } = await here.troupe('run', contract, '--solo');
  return { code, stdout, status: (await here.troupe('status')).stdout, requests: model.turns.length };
}

test.for([
  [404, 'The model zz was not found.'],
  [400, 'Unsupported parameter: frob.'],
] as const)("a %i stops the task at once, with the provider's words", async ([status, words]) => {
  const shown = expect.stringContaining(words);
  expect(await runAgainst(status, words)).toEqual({ code: 1, stdout: shown, status: shown, requests: 1 });
});

test("malformed tool calls use up the attempts and no pause, and the end has the server's words", async () => {
  const words = 'error parsing tool call: raw=zz';
  const { code, stdout, requests } = await runAgainst(500, words);
  expect(code).toBe(1);
  expect(stdout).toContain(words);
  expect(stdout).not.toMatch(/pause/i);
  expect(requests).toBe(9);
});
