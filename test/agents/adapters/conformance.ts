// What every agent that talks to a model must do.
import { readdirSync, readFileSync } from 'node:fs';
import { STATUS_CODES } from 'node:http';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { loadAgent } from '../../../src/agents/registry.js';
import { type ProgramName, programs } from '../../../src/contract/agent-kinds.js';
import { madeUpKey, needsAgent, type ScriptedKind, scriptedAgent } from '../../support/agents.js';
import {
  callTool,
  httpError,
  inOrder,
  report,
  run,
  say,
  scriptedModel,
  usagePerTurn,
  write,
} from '../../support/model.js';
import { scratch } from '../../support/scratch.js';
import { bareEnvironment, callAgent, settingsOf } from '../call.js';

const SUB_AGENT_TOOL = /^(agent|task|workflow|invoke_agent)$|spawn_agent|multi_agent|collaboration/i;

export function conforms(kind: ScriptedKind) {
  const agentFor = (model) => settingsOf(scriptedAgent(kind, model));
  beforeEach((context) => needsAgent(kind, context));

  test('takes a 300 KB prompt, edits, runs a command, calls a tool, reports, and has its usage counted', async () => {
    const own = scratch();
    const prompt = `Begin, @someone.\n${'Ünïcode, "quotes", back\\slashes and $HOME stay as they are.\n'.repeat(5000)}End.`;
    const model = await scriptedModel(
      inOrder(
        write('hello.txt', 'hello\n'),
        run(
          'cat hello.txt > copy.txt; cat; echo "$TROUPE_REPORT $SCRIPTED_API_KEY $ANTHROPIC_API_KEY $GEMINI_API_KEY"',
        ),
        callTool('ask', { question: 'How many?' }),
        // An ACP agent need not let its edit tool out of the worktree.
        kind === 'acp' ? report({ status: 'DONE' }) : write(join(own, 'report.json'), '{"status":"DONE"}\n'),
        say(`All done with ${madeUpKey}`),
      ),
    );
    const { ending, text, usage, totals, call, log } = await callAgent(agentFor(model), { prompt, scratch: own });

    expect(ending).toEqual({ kind: 'finished' });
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
    const model = await scriptedModel(() => httpError(status, `${STATUS_CODES[status]}, for ${madeUpKey}`));
    const { ending, log } = await callAgent(agentFor(model));

    expect(ending).toMatchObject({ kind: expected });
    expect(model.turns.length).toBeGreaterThan(0);
    expect(model.turns.length).toBeLessThanOrEqual(4);
    expect(JSON.stringify(ending) + log).not.toContain(madeUpKey);
  });

  test.for([
    // Claude Code has words of its own for a 404.
    [404, 'The model zz was not found.', kind === 'claude' ? 'may not exist' : 'zz was not found'],
    [400, 'Unsupported parameter: frob.', 'parameter: frob'],
  ] as const)('a %i is rejected, in the words that came with it', async ([status, said, shown]) => {
    const { ending } = await callAgent(agentFor(await scriptedModel(() => httpError(status, said))));
    expect(ending).toEqual({ kind: 'rejected', message: expect.stringContaining(shown) });
    expect(JSON.stringify(ending)).not.toMatch(/log ?in/);
  });

  test("a local server's 500 for a malformed tool call is known by its words", async () => {
    const model = await scriptedModel(() => httpError(500, "error parsing tool call: raw='zz'"));
    const { ending } = await callAgent(agentFor(model));
    // Codex drops the body of every 500.
    if (kind === 'codex') expect(ending).toEqual({ kind: 'outage', message: expect.stringContaining('high demand') });
    else expect(ending).toEqual({ kind: 'failed', message: expect.stringContaining('error parsing tool call') });
  });

  test('a context that the task alone overflows is named', async () => {
    const said = "prompt is too long: this model's maximum context length is 8192 tokens";
    const { ending } = await callAgent(agentFor(await scriptedModel(() => httpError(400, said))));
    expect(ending).toEqual({ kind: 'rejected', message: expect.stringMatching(/too long.*context is too small/s) });
  });
}

export function probes(kind: ProgramName) {
  const probe = async (settings) => (await loadAgent(kind)).probe(settings, bareEnvironment);

  test('its probe knows the version, and spends no token', async () => {
    const model = await scriptedModel(inOrder());
    expect(await probe(settingsOf(scriptedAgent(kind, model)))).toEqual({ ready: true, version: programs[kind].tried });
    expect(model.turns).toEqual([]);
  });

  // opencode has models that need no login.
  if (kind === 'opencode') return;
  test('its probe says when nobody is logged in', async () => {
    const settings = settingsOf(scriptedAgent(kind, await scriptedModel(inOrder())));
    const env = { HOME: scratch(), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };
    expect(await probe({ ...settings, env })).toEqual({
      ready: false,
      problem: expect.stringContaining('not logged in'),
    });
  });
}
