import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/common/package-path.js';
import { needs } from '../support/needs.js';
import { git } from '../support/repository.js';
import { serve, team } from './support.js';

const tools = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'troupe-test-tools');
const python = join(tools, 'a2a-sdk-1.3.0/bin/python');

test("the official Python SDK's client takes a goal to an accepted branch", async (context) => {
  needs("Python's a2a-sdk", existsSync(python), context);
  const { here } = team();
  here.guardCheckout();
  const { url, token } = await serve(here);
  const { stdout } = await execa(python, [packagePath('test/a2a/client.py'), url, 'Write a.txt'], {
    env: { TROUPE_A2A_TOKEN: token },
    extendEnv: false,
  });

  const { states, artifacts, end } = JSON.parse(stdout);
  expect(states.filter((state, at) => state !== states[at - 1])).toEqual(
    ['WORKING', 'INPUT_REQUIRED', 'WORKING', 'COMPLETED'].map((state) => `TASK_STATE_${state}`),
  );
  expect(end).toBe('TASK_STATE_COMPLETED');
  expect(artifacts.evidence).toContain('grep -q hello a.txt');
  expect(git(here.dir, 'diff', '--name-only', 'HEAD', artifacts.branch)).toBe('a.txt');
  expect(git(here.dir, 'show', `${artifacts.branch}:a.txt`)).toBe('hello world');
  expect((await here.troupe('status', '--json')).json).toMatchObject({ status: 'accepted', branch: artifacts.branch });
});
