import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../../support/command-agent.js';
import { configure } from '../../support/modes.js';
import { git } from '../../support/repository.js';
import { states, world } from '../../support/world.js';

const PLAN = `# Implementation Plan

- [x] 1. Start the repository
- [ ] 2. Lend books
  - [ ] 2.1 Create db/loans.sql
  - [ ] 2.2 Let a reader borrow a book
- [ ] 3. Checkpoint - Ensure all tests pass
`;

test('an imported plan runs to an accepted branch, with its missions, parents and checkpoints', async () => {
  const here = world({ 'tasks.md': PLAN });
  const agent = commandAgent(
    here,
    `const confirm = { id: 'confirm', description: 'Mend what is missing.', allowed_paths: ['src'] };
     if (pack.stage === 'plan' && task === '2') return { contract: { tasks: [confirm] } };
     if (pack.stage === 'plan') return { status: 'DONE', needs: prompt.includes('may rightly change nothing') ? [] : ['src/borrow.js'] };
     if (task !== 'confirm') for (const file of [...pack.boundary.files, ...pack.boundary.allowed]) write(file, task);
     return { status: 'DONE' };`,
  );
  configure(here, agent.settings);

  const report = await (await here.team()).run(join(here.dir, 'tasks.md'));
  expect(report.status).toBe('accepted');
  expect(states(report)).toEqual({ 2: 'accepted', 2.1: 'accepted', 2.2: 'accepted', 3: 'accepted' });
  expect(git(here.dir, 'log', '--reverse', '--format=', '--name-only', `main..${report.branch}`).split(/\n+/)).toEqual([
    'db/loans.sql',
    'src/borrow.js',
  ]);
});

test('missions that declare the same file build on each other, with no conflict', async () => {
  const tasks = [1, 2].map((id) => ({ id, title: `Add part ${id}`, status: 'pending', dependencies: [] }));
  const here = world({ 'tasks.json': JSON.stringify({ tasks }) });
  const agent = commandAgent(
    here,
    `const leaf = { id: 'part-' + task, description: 'Add it.', outputs: [{ file: 'app.txt' }] };
     if (pack.stage === 'plan') return { contract: { tasks: [leaf] } };
     fs.appendFileSync('app.txt', task + '\\n');`,
  );
  configure(here, agent.settings);

  const report = await (await here.team()).run(join(here.dir, 'tasks.json'));
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
  expect(git(here.dir, 'show', `${report.branch}:app.txt`).split('\n').sort()).toEqual(['part-1', 'part-2']);
  expect(agent.calls()).toHaveLength(4);
});
