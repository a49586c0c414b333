import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needsAgent, scriptedAgent } from '../../support/agents.js';
import { callTool, inOrder, scriptedModel, write } from '../../support/model.js';
import { scratch } from '../../support/scratch.js';
import { callAgent, settingsOf } from '../call.js';
import { conforms } from './conformance.js';

conforms('acp');

test("a second vendor's agent takes the model, calls a tool, and asks a person before it leaves the worktree", async (context) => {
  needsAgent('opencode', context);
  const paths = [join(scratch(), 'allowed'), join(scratch(), 'denied')];
  const model = await scriptedModel(
    inOrder(callTool('ask', { question: 'Hm?' }), ...paths.map((path) => write(path, 'x'))),
  );
  const questions = [];
  const askPerson = async (question: string) => (questions.push(question) === 1 ? 'yes' : 'no');
  const opencode = settingsOf(scriptedAgent('opencode', model));
  await callAgent({ ...opencode, use: 'acp', args: ['acp'] }, { askPerson });

  expect(model.turns[1].results[0]).toContain('says 42');
  expect(questions).toEqual(paths.map((path) => expect.stringContaining(path)));
  expect(paths.map((path) => existsSync(path))).toEqual([true, false]);
});

test('an agent that speaks another version of the protocol is told apart, and gets no prompt', async () => {
  const program = `require('readline').createInterface({ input: process.stdin }).on('line', (line) =>
    console.log(JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(line).id, result: { protocolVersion: 7 } })))`;
  const { ending } = await callAgent({ use: 'acp', command: ['node', '-e', program], args: [], env: {} });
  expect(ending).toEqual({ kind: 'refused', message: expect.stringContaining('version 7') });
});
