import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadAgent } from '../../src/agents/registry.js';
import { agentKinds, programNames, programs } from '../../src/contract/agent-kinds.js';
import manifest from '../programs/package.json' with { type: 'json' };
import { scratch } from '../support/scratch.js';
import { callAgent } from './call.js';

function standIn(script: string) {
  const file = join(scratch({ program: `#!/bin/sh\n${script}` }), 'program');
  chmodSync(file, 0o755);
  return [file];
}

test('the adapters are the kinds that a contract may name, one file to each', async () => {
  const files = readdirSync(new URL('../../src/agents/adapters', import.meta.url));
  expect(files.sort()).toEqual(agentKinds.map((kind) => `${kind}.ts`).sort());
  for (const file of files) {
    const { agent } = await import(`../../src/agents/adapters/${file}`);
    expect(agent, file).toMatchObject({ probe: expect.any(Function), call: expect.any(Function) });
  }
});

describe.for([...programNames, 'acp', 'command'] as const)('%s', (use) => {
  test('a program that is not there is missing', async () => {
    const settings = { use, command: [join(scratch(), 'absent')], args: [], env: { HOME: scratch() } };
    expect(await (await loadAgent(use)).probe(settings, {})).toEqual({
      ready: false,
      problem: expect.stringContaining('absent'),
    });
    expect((await callAgent(settings)).ending).toEqual({ kind: 'missing', message: expect.stringContaining('absent') });
  });

  test('a call can be stopped', async () => {
    const settings = { use, command: standIn('sleep 600'), args: [], env: { HOME: scratch() } };
    expect((await callAgent(settings, { signal: AbortSignal.timeout(50) })).ending).toEqual({ kind: 'aborted' });
  });
});

test.for([...programNames, 'acp'] as const)('%s has failed when it dies early, whatever it printed', async (use) => {
  const command = standIn('echo "crashed in rate-limit.js" >&2; exit 3');
  const { ending } = await callAgent({ use, command, args: [], env: { HOME: scratch() } });
  expect(ending).toEqual({ kind: 'failed', message: expect.stringContaining('crashed') });
});

test('a version that was not tried gets a warning', async () => {
  const settings = { use: 'opencode' as const, command: standIn('echo 99.0.0'), args: [], env: {} };
  const readiness = await (await loadAgent('opencode')).probe(settings, {});
  expect(readiness).toEqual({
    ready: true,
    version: '99.0.0',
    warning: expect.stringContaining(programs.opencode.tried),
  });
});

test('the versions that count as tried are those that the tests install', () => {
  expect(Object.fromEntries(Object.values(programs).map((each) => [each.package, each.tried]))).toEqual(
    manifest.dependencies,
  );
});
