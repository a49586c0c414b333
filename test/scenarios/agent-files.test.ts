// The user's untracked files for agents are in a worktree while an agent is, and in nothing that comes of it.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan, planned, task as plannedTask, WRITE } from '../jobs/planning/planner.js';
import { commandAgent, shellAgent } from '../support/command-agent.js';
import { git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { world } from '../support/world.js';
import { changedIn, checks, fileAt, guarded, runOne, task, traces } from './support.js';

const OWN = { 'CLAUDE.local.md': 'Mine.', '.claude/settings.local.json': '{}' };
const NONE_THERE = Object.keys(OWN)
  .map((path) => `test ! -e ${path}`)
  .join(' && ');
const LIST = `find -L . -path ./.git -prune -o -type f -print | cut -c3- | LC_ALL=C sort > "$OUTSIDE/seen"`;

test('an agent gets the rules and instructions, and no login, other worktree or edit of a tracked file', async () => {
  const here = world({ 'AGENTS.md': 'Ours.', 'src/a.js': '', '.gemini/settings.json': '{}', '.gitignore': 'vendor\n' });
  const passedOver = [
    '.codex/auth.json',
    '.gemini/oauth_creds.json',
    '.claude/worktrees/x/CLAUDE.md',
    'vendor/AGENTS.md',
  ];
  const more = ['src/CLAUDE.local.md', 'src/.claude/rules/ü [1].md', '.gemini/.env', 'AGENTS.md', 'notes.md'];
  const paths = [...passedOver, ...more, '.claude/hooks/node_modules/a.js'];
  writeFiles(here.dir, { ...OWN, ...Object.fromEntries(paths.map((path) => [path, 'Mine.'])) });
  symlinkSync(scratch({ 'opencode.json': '{}' }), join(here.dir, '.opencode'));
  symlinkSync('gone', join(here.dir, 'GEMINI.md'));
  here.guardCheckout();
  const agent = shellAgent(
    `${LIST}; git status --short >> "$OUTSIDE/seen"; cp AGENTS.md a.txt; echo > .opencode/opencode.json`,
  );
  const report = await runOne(here, undefined, {}, agent);

  expect(traces(here, 'seen').filter((path) => !path.startsWith('.task-manifest'))).toEqual([
    ...[
      '.claude/settings.local.json',
      '.gemini/.env',
      '.gemini/settings.json',
      '.gitignore',
      '.opencode/opencode.json',
    ],
    ...['AGENTS.md', 'CLAUDE.local.md', 'src/.claude/rules/ü [1].md', 'src/CLAUDE.local.md', 'src/a.js'],
  ]);
  expect(changedIn(here, report.branch)).toEqual(['a.txt']);
  expect(fileAt(here, report.branch, 'a.txt')).toBe('Ours.');
});

test.for([
  ['not ignored', '', {}],
  ['ignored', 'CLAUDE.local.md\nsettings.local.json\n', {}],
  ['in a folder that `setup` makes', '.claude\n', { workspace: { setup: 'mkdir -p .claude && touch .claude/made' } }],
] as const)(
  'files that are %s reach no commit and no check, whatever the agent does',
  async ([, ignored, settings]) => {
    const here = guarded({ '.gitignore': ignored });
    await here.allow(() => writeFiles(here.dir, OWN));
    const names = Object.keys(OWN).join(' ');
    const agent = shellAgent(
      `cat ${names} > a.txt && echo more >> CLAUDE.local.md && git add -f ${names} && git commit -m x`,
    );
    const project = { ...agent, ...settings, ...checks(NONE_THERE) };
    const report = await runOne(here, undefined, checks(`test -s a.txt && ${NONE_THERE}`), project);

    expect(report.status).toBe('accepted');
    expect(changedIn(here, report.branch)).toEqual(['a.txt']);
    expect(fileAt(here, report.branch, 'a.txt')).toBe('Mine.{}');
  },
);

test('what an agent adds beside them is its work', async () => {
  const here = world();
  writeFiles(here.dir, { '.claude/rules/mine.md': 'Mine.' });
  const report = await runOne(here, undefined, {}, shellAgent('cp .claude/rules/mine.md .claude/rules/new.md'));
  expect(changedIn(here, report.branch)).toEqual(['.claude/rules/new.md']);
});

test("a task's own command does not get them", async () => {
  const here = world();
  writeFiles(here.dir, OWN);
  expect((await runOne(here, `${NONE_THERE} && touch a.txt`)).status).toBe('accepted');
});

test('work that is saved after a crash is without them', async () => {
  const here = world();
  writeFiles(here.dir, OWN);
  const agent = commandAgent(
    here,
    `if (fs.existsSync('half.txt')) return void write('a.txt', 'a');
    write('half.txt', fs.readFileSync('CLAUDE.local.md'));
    write(process.env.OUTSIDE + '/working', '');
    await new Promise(() => setInterval(() => {}, 1000));`,
  );
  const tasks = [task('a', 'a.txt', { allowed_paths: ['**'] })];
  const first = here.start('run', here.contract({ ...agent.settings, tasks }), '--solo');
  await expect.poll(() => existsSync(join(here.outside, 'working')), { timeout: 60_000 }).toBe(true);
  first.child.kill('SIGKILL');
  await first.ended;

  const { json } = await here.troupe('resume', '--json');
  expect(changedIn(here, json.branch)).toEqual(['a.txt', 'half.txt']);
  expect(git(here.dir, 'log', '--all', '--name-only', '--format=')).not.toMatch(/claude/i);
});

test('the planner, a member and a reviewer get them too', async () => {
  const note = `fs.appendFileSync(process.env.OUTSIDE + '/roles', role + ' ' + fs.readFileSync('CLAUDE.local.md') + '\\n');`;
  const here = planned([plan([plannedTask('a')])], {
    settings: { members: [{ name: 'api' }], review: undefined },
    before: note,
    otherwise: `${note} if (role === 'reviewer') return { verdict: 'pass' }; if (role === 'member') return { reply: 'Yes.' }; ${WRITE}`,
  });
  writeFiles(here.dir, OWN);
  expect((await here.troupe('write a', '--yes')).code).toBe(0);
  await here.troupe('ask', 'api', 'Ready?');
  expect(traces(here, 'roles')).toEqual(['planner', 'leaf', 'reviewer', 'member'].map((role) => `${role} Mine.`));
});
