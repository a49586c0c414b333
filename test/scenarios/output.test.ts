import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.js';
import { troupeScript, type World, writes } from '../support/world.js';
import { guarded } from './support.js';

function typed({ dir, env }: World, line: string) {
  const script = `set -o pipefail; troupe() { node '${troupeScript}' "$@"; }; ${line}`;
  return spawnSync('bash', ['-c', script], { cwd: dir, env, encoding: 'utf8' });
}

test.for(['--version', 'members', 'status --json', 'logs one'])(
  '`%s` fails when its output cannot be written',
  async (command, context) => {
    needs('/dev/full', existsSync('/dev/full'), context);
    const here = guarded();
    await (await here.team()).run({ tasks: [writes('one', 'one', { run: 'echo hi | tee one' })] }, { solo: true });
    expect(typed(here, `troupe ${command} > /dev/full`)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error: Standard output could not be written \(ENOSPC/m),
    });
  },
);

test('a reader that has gone is no fault, nor is a full place to which nothing is written', (context) => {
  needs('/dev/full', existsSync('/dev/full'), context);
  const here = guarded();
  expect(typed(here, 'troupe --help | true')).toMatchObject({ status: 0, stderr: '' });
  expect(typed(here, 'troupe --help 2> /dev/full')).toMatchObject({ status: 0 });
});

test('output of which only a part fits is a failure too', () => {
  const here = guarded();
  expect(typed(here, 'troupe --help > "$OUTSIDE/help"; wc -c < "$OUTSIDE/help"').stdout).toMatch(/^ *\d{4}\n/);
  expect(typed(here, 'ulimit -f 1; troupe --help > "$OUTSIDE/help"')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('EFBIG'),
  });
});
