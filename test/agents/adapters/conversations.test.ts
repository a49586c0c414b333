// What the real programs make of a kept conversation and of words that come while they work, and what they show of it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Keeping, Tell } from '../../../src/agents/agent.js';
import type { Activity } from '../../../src/common/activity.js';
import { noUsage } from '../../../src/common/usage.js';
import { madeUpKey, needsAgent, scriptedAgent } from '../../support/agents.js';
import { callTool, inOrder, run, say, scriptedModel, usagePerTurn, write } from '../../support/model.js';
import { scratch } from '../../support/scratch.js';
import { callAgent, settingsOf } from '../call.js';

const KINDS = ['claude', 'codex', 'gemini', 'opencode', 'acp', 'openai-compatible'] as const;
const SLOW = { timeout: 180_000 };
const turns = (count: number) => ({
  inputTokens: count * usagePerTurn.inputTokens,
  outputTokens: count * usagePerTurn.outputTokens,
});

function keeping(resume?: Keeping['resume'], dir = scratch()) {
  const keep = { dir, resume, id: '', onId: (id: string) => void Object.assign(keep, { id }) };
  return keep;
}

test.for(KINDS)('%s shows what it does, and goes on in its conversation', SLOW, async (kind, context) => {
  needsAgent(kind, context);
  const steps = [write('a.txt', 'a\n'), run(`echo ${madeUpKey}`), callTool('ask', { question: 'Hm?' })];
  const model = await scriptedModel(({ prompt, results }) => {
    const next = (prompt.includes('SECOND') ? [...steps, run('pwd > where')] : steps)[results.length];
    return next ?? say('All \u001b[31mis\ndone now.');
  });
  const settings = settingsOf(scriptedAgent(kind, model));
  const seen: Activity[] = [];
  const keep = keeping();
  const first = await callAgent(settings, { prompt: 'FIRST', keep, onActivity: (each) => seen.push(each) });

  expect(seen).toEqual(
    expect.arrayContaining([
      { kind: 'edits', path: 'a.txt' },
      { kind: 'runs', command: expect.stringMatching(/^echo \[hidden\]/) },
      { kind: 'uses', tool: expect.stringMatching(/^ask/) },
      { kind: 'says', text: expect.stringMatching(/^All is done/) },
    ]),
  );
  for (const name of readdirSync(keep.dir)) expect(readFileSync(join(keep.dir, name), 'utf8')).not.toContain(madeUpKey);

  const resume = { id: keep.id, folder: first.call.cwd, spent: first.usage, prompt: 'SECOND' };
  const cwd = kind === 'acp' ? first.call.cwd : scratch();
  const second = await callAgent(settings, { prompt: 'WHOLE', cwd, keep: keeping(resume, keep.dir) });

  expect(second.ending).toEqual({ kind: 'finished' });
  expect(model.turns.at(-1).prompt.match(/FIRST|SECOND|WHOLE/g)).toEqual(['FIRST', 'SECOND']);
  expect(readFileSync(join(cwd, 'where'), 'utf8').trim()).toBe(cwd);
  expect(second.usage).toMatchObject(turns(2));
  if (kind === 'claude') expect(second.usage.usd).toBeCloseTo(first.usage.usd / 2, 8);
});

test.for(KINDS)(
  '%s begins anew, with the whole prompt, where its conversation is lost',
  SLOW,
  async (kind, context) => {
    needsAgent(kind, context);
    const model = await scriptedModel(inOrder());
    const cwd = scratch();
    const id = '11111111-1111-4111-8111-111111111111';
    const keep = keeping({ id, folder: cwd, spent: { ...noUsage, ...turns(7) }, prompt: 'SHORT' });
    const { ending, usage } = await callAgent(settingsOf(scriptedAgent(kind, model)), { prompt: 'WHOLE', cwd, keep });

    expect({ ending, usage }).toMatchObject({ ending: { kind: 'finished' }, usage: turns(1) });
    expect(model.turns.map(({ prompt }) => prompt.match(/SHORT|WHOLE/g))).toEqual([['WHOLE']]);
    expect(['', id]).not.toContain(keep.id);
  },
);

test.for(['claude', 'acp', 'openai-compatible'] as const)(
  '%s reads words that come before a tool and before its last answer, and takes none after that',
  SLOW,
  async (kind, context) => {
    needsAgent(kind, context);
    let tell: Tell;
    const taken: boolean[] = [];
    const model = await scriptedModel(async ({ prompt }) => {
      if (prompt.includes('LATE')) return say('Read both.');
      const isFirst = !prompt.includes('EARLY');
      // The program may run a few more tools before it reads its input.
      if (!isFirst || taken.length === 0) taken.push(await tell(isFirst ? 'EARLY' : '/clear LATE'));
      return isFirst ? run('true') : say('Read one.');
    });
    const { ending, text, usage } = await callAgent(settingsOf(scriptedAgent(kind, model)), {
      prompt: 'FIRST',
      onListening(given) {
        tell = given;
      },
    });

    expect({ ending, text, taken }).toEqual({ ending: { kind: 'finished' }, text: 'Read both.', taken: [true, true] });
    expect(model.turns.at(-1).prompt.match(/FIRST|EARLY|LATE/g)).toEqual(['FIRST', 'EARLY', 'LATE']);
    // Gemini CLI does not report the tokens of a turn that was cancelled.
    expect(usage).toMatchObject(turns(model.turns.length - (kind === 'acp' ? 1 : 0)));
    expect(await tell('Too late.')).toBe(false);
  },
);
