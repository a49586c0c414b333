// What every agent that talks to a model must do.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { madeUpKey, needsAgent, type ScriptedKind, scriptedAgent } from '../support/agents.js';
import { callTool, httpError, inOrder, run, say, scriptedModel, usagePerTurn, write } from '../support/model.js';
import { scratch } from '../support/scratch.js';
import { callAgent, settingsOf } from './call.js';

const SUB_AGENT_TOOL = /^(agent|task|workflow|invoke_agent)$|spawn_agent|multi_agent|collaboration/i;

export function conforms(kind: ScriptedKind, agentFor = (model) => settingsOf(scriptedAgent(kind, model))) {
  beforeEach((context) => needsAgent(kind, context));

  test('takes a 300 KB prompt, edits, runs a command, calls a tool, reports, and has its usage counted', async () => {
    const own = scratch();
    const prompt = `Begin.\n${'Ünïcode "quoted" $HOME and @mentions stay as they are.\n'.repeat(5500)}End.`;
    const model = await scriptedModel(
      inOrder(
        write('hello.txt', 'hello\n'),
        run(
          'cat hello.txt > copy.txt; cat; echo "$TROUPE_REPORT $SCRIPTED_API_KEY $ANTHROPIC_API_KEY $GEMINI_API_KEY"',
        ),
        callTool('ask', { question: 'How many?' }),
        write(join(own, 'report.json'), '{"status":"DONE"}\n'),
        say(`All done with ${madeUpKey}`),
      ),
    );
    const { ending, text, usage, totals, call, log } = await callAgent(agentFor(model), { prompt, scratch: own });

    expect(ending, log.slice(-4000)).toEqual({ kind: 'finished' });
    expect(model.prompts[0].includes(prompt), 'the prompt arrived whole').toBe(true);
    const { results, tools } = model.turns.at(-1);
    expect(results[1]).toContain(join(own, 'report.json'));
    expect(results[2]).toContain('says 42');
    expect(tools.filter((name) => SUB_AGENT_TOOL.test(name))).toEqual([]);
    expect(readdirSync(call.cwd).sort()).toEqual(['copy.txt', 'hello.txt']);
    expect(readFileSync(join(call.cwd, 'copy.txt'), 'utf8')).toBe('hello\n');
    expect(JSON.parse(readFileSync(join(own, 'report.json'), 'utf8'))).toEqual({ status: 'DONE' });
    expect(text).toMatch(/^All done with /);
    expect(text + log).not.toContain(madeUpKey);
    expect(usage).toMatchObject({
      inputTokens: 5 * usagePerTurn.inputTokens,
      outputTokens: 5 * usagePerTurn.outputTokens,
    });
    expect(usage.usd).toEqual(kind === 'claude' ? expect.any(Number) : null);
    expect(totals.at(-1)).toEqual(usage);
  });

  test.for([
    [429, 'limited'],
    [401, 'refused'],
    [503, 'outage'],
  ] as const)('a %i ends the call as %s', async ([status, expected]) => {
    const model = await scriptedModel(() => httpError(status, `No luck with ${madeUpKey}`));
    const { ending, log } = await callAgent(agentFor(model));

    expect(ending, log.slice(-4000)).toMatchObject({ kind: expected });
    expect(model.turns.length).toBeGreaterThan(0);
    expect(model.turns.length).toBeLessThanOrEqual(4);
    expect(JSON.stringify(ending) + log).not.toContain(madeUpKey);
  });
}
