import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { world } from '../support/world.js';

test("a key that only an agent's settings name reaches neither a check's evidence nor a leaf's papers", async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `write('a.txt', 'a'); write('.task-manifest/outputs/a/self-check.md', 'Used ' + process.env.MY_KEY);`,
  );
  const agents = {
    scripted: { ...agent.entry, env: { MY_KEY: 'made-up-in-settings' } },
    cheap: { use: 'openai-compatible', base_url: 'http://127.0.0.1:9/v1', model: 'm', api_key_env: 'CHEAP' },
  };
  const team = await here.team({ env: { ...here.env, CHEAP: 'made-up-in-environment' } });
  const verification = [{ test_passes: 'echo "Saw $CHEAP"' }];
  const tasks = [{ id: 'a', description: 'Write a', outputs: [{ file: 'a.txt' }], verification }];

  const report = await team.run({ ...agent.settings, agents, tasks }, { solo: true });
  expect(JSON.stringify(report)).toContain('Saw [hidden]');
  expect(readFileSync(join(here.dir, '.task-manifest/outputs/a/self-check.md'), 'utf8')).toBe('Used [hidden]');
  expect(execFileSync('sh', ['-c', 'grep -rl made-up-in . || true'], { cwd: here.dir, encoding: 'utf8' })).toBe('');
});
