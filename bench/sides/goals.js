// Troupe, given a goal on the command line.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { git, makeRepository, range, STAGE_MS, timed, troupeCommand } from '../measure.js';

const agent = fileURLToPath(new URL('../agent.js', import.meta.url));
const SUITE = `sleep ${STAGE_MS / 1000}`;

/** The whole process, in a new repository: no worktree is ready, and no pass of the base is remembered. */
export async function chain({ dir, size }) {
  const settings = {
    default_agent: 'scripted',
    agents: { scripted: { use: 'command', command: [process.execPath, agent, `${size}`, `${STAGE_MS}`] } },
    verification: [{ test_passes: SUITE }],
  };
  writeFileSync(join(dir, 'troupe.yaml'), JSON.stringify(settings));
  makeRepository(dir, 240);
  let output;
  const ms = await timed(() => {
    const args = [troupeCommand, 'write the steps', '--yes', '--json'];
    output = execFileSync(process.execPath, args, { cwd: dir, encoding: 'utf8', stdio: 'pipe' });
  });

  const { status, branch, tasks } = JSON.parse(output);
  assert.equal(status, 'accepted');
  const steps = range(size).map((n) => `step-${n + 1}`);
  assert.equal(git(dir, 'show', `${branch}:${steps.at(-1)}.txt`), steps.join('\n'));
  for (const { evidence } of tasks) {
    assert(evidence.some(({ kind, passed }) => kind === 'review' && passed));
    assert(evidence.some(({ command, passed }) => command === SUITE && passed));
  }
  return ms;
}
