import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scriptedAgent } from '../../support/agents.js';
import { inOrder, scriptedModel, write } from '../../support/model.js';
import { scratch } from '../../support/scratch.js';
import { callAgent, settingsOf } from '../call.js';
import { conforms, probes } from './conformance.js';

conforms('claude');
probes('claude');

test('a person decides an edit outside the worktree, and is not asked about one inside', async () => {
  const outside = scratch();
  const cwd = join(scratch({ '.git/worktree/file': '' }), '.git/worktree');
  const paths = [join(cwd, '.vscode/settings.json'), join(outside, 'allowed'), join(outside, 'denied')];
  const model = await scriptedModel(inOrder(...paths.map((path) => write(path, '{}'))));
  const questions = [];
  const askPerson = async (question: string) => (questions.push(question) === 1 ? 'Yes' : 'No, leave it.');
  const { log } = await callAgent(settingsOf(scriptedAgent('claude', model)), { cwd, askPerson });

  expect(questions).toEqual([expect.stringContaining(paths[1]), expect.stringContaining(paths[2])]);
  expect(paths.map((path) => existsSync(path))).toEqual([true, true, false]);
  expect(model.turns.at(-1).results[2]).toContain('No, leave it.');
  expect(model.turns[0].tools.filter((name) => name.includes('permission'))).toEqual([]);
  // Its first line lists the tools that it loads on demand, too.
  const [offered] = /"tools":\[.*?\]/.exec(log);
  expect(offered).not.toMatch(/SendMessage|ListAgents|CronCreate/);
});
