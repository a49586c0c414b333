import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan, planned, task, traces } from '../jobs/planning/planner.js';
import { needs } from '../support/needs.js';
import { BACKEND, code, hasPython, install, pyproject } from '../workspace/ecosystems/python-project.js';

test("the planner can run a Python project's code, as it is in its worktree, and no setup runs", async (context) => {
  needs('Python with pip', hasPython, context);
  const here = planned([plan([task('a')])], {
    files: { 'backend.py': BACKEND, 'pyproject.toml': pyproject('path'), 'src/calc.py': code('"old"') },
    settings: { workspace: { setup: 'touch "$HOME/set-up"' } },
    before: `write('src/calc.py', ${JSON.stringify(code('"new"'))});
      write(dirname(process.argv[1]) + '/seen', sh('calc'));`,
  });
  install(here.dir, '.venv', { ...process.env, PIP_NO_INDEX: '1' });
  await here.troupe('write a');
  expect([traces(here, 'seen'), existsSync(join(here.env.HOME, 'set-up'))]).toEqual([['new'], false]);
});
