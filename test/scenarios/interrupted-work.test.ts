// Work that is cut short, or cannot be saved, is neither lost nor done twice.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent, shellAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { smallDisk, writeFiles } from '../support/scratch.js';
import { world, worldIn, writes } from '../support/world.js';
import { changedIn, checks, fileAt, task } from './support.js';

const STEP = 'mv old new && echo $(($(cat VERSION) + 1)) > VERSION';
const stepTask = (wait: string) =>
  task('step', 'new', { allowed_paths: ['old', 'VERSION'], run: `${STEP} && ${wait}`, retries: 0 });

test.for(['SIGKILL', 'SIGINT'])(
  'after %s a command starts from the files that its attempt began with',
  async (signal) => {
    const here = world({ VERSION: '1\n', old: '' });
    const held = await gate();
    const host = here.start('run', here.contract({ tasks: [stepTask(held.wait)] }), '--solo');
    await held.reached();
    host.child.kill(signal);
    await host.ended;
    held.open();
    const { json } = await here.troupe('resume', '--json');
    expect([json.status, fileAt(here, json.head, 'VERSION')]).toEqual(['accepted', '2']);
  },
);

test('so does one that was cancelled, twice, and whose files are kept all the same', async () => {
  const here = world({ VERSION: '1\n', old: '' });
  const held = await gate();
  const team = await here.team();
  let running = team.run({ tasks: [stepTask(held.wait)] }, { solo: true });
  for (const arrived of [1, 2]) {
    await held.reached(arrived);
    await team.cancel();
    expect(fileAt(here, (await running).tasks[0].saved, 'VERSION')).toBe('2');
    running = team.retry();
  }
  held.open();
  expect(fileAt(here, (await running).head, 'VERSION')).toBe('2');
});

test('files that a filter refuses stay where the report says, through `clean`, and the agent goes on from them', async () => {
  const here = world({ '.gitattributes': '*.bin filter=strict\n' });
  writeFiles(here.outside, { broken: '' });
  git(here.dir, 'config', 'filter.strict.clean', `test ! -e '${here.outside}/broken' && cat`);
  git(here.dir, 'config', 'filter.strict.smudge', 'cat');
  git(here.dir, 'config', 'filter.strict.required', 'true');
  const agent = commandAgent(here, `if (attempt === 1) { write('a.bin', 'a'); write('hours', 'of work'); }`);
  const team = await here.team();
  const contract = { ...agent.settings, tasks: [task('a', 'a.bin', { allowed_paths: ['hours'] })] };
  const [{ reason }] = (await team.run(contract, { solo: true })).tasks;
  const [, folder] = /They stay in (.*)\. Once/.exec(reason);

  await expect(team.clean()).rejects.toThrow('could not be saved');
  expect((await team.retry()).status).toBe('failed');
  expect(readFileSync(join(folder, 'hours'), 'utf8')).toBe('of work');
  rmSync(join(here.outside, 'broken'));
  const report = await team.retry();
  expect([report.status, changedIn(here, report.head)]).toEqual(['accepted', ['a.bin', 'hours']]);
});

test('files that a full disk has no room for stay, and the agent goes on from them', async (context) => {
  const disk = smallDisk(8, context);
  git(disk, 'init', '--quiet');
  commitAll(disk);
  const here = worldIn(disk);
  const filler = join(disk, '.git', 'filler');
  const agent = commandAgent(
    here,
    `if (fs.existsSync('hours')) return write('a', 'went on');
    write('hours', 'of work');
    sh("cat /dev/zero > '${filler}' || true");`,
  );
  const contract = here.contract({ ...agent.settings, tasks: [task('a', 'a', { allowed_paths: ['hours'] })] });
  expect((await here.troupe('run', contract, '--solo')).stderr).toMatch(/error: .*(disk|space)/);

  rmSync(filler);
  const { json } = await here.troupe('resume', '--json');
  expect([json.status, changedIn(here, json.head)]).toEqual(['accepted', ['a', 'hours']]);
});

test.for([
  ['conflicts with its work', { LOG: 'mine\n' }, 'mine\nstep'],
  ['breaks its check', { mine: '' }, 'step'],
] as const)('a command is not done on top of its own work when a commit %s', async ([, files, log]) => {
  const here = world({ VERSION: '1\n', LOG: '', old: '' });
  const team = await here.team();
  const run = `${STEP} && echo step >> LOG && ls > new`;
  const step = task('step', 'new', { allowed_paths: ['**'], run, ...checks('test ! -e mine || grep mine new') });
  await team.run({ tasks: [step] }, { solo: true });
  writeFiles(here.dir, files);
  commitAll(here.dir);
  await team.apply();
  expect([fileAt(here, 'HEAD', 'VERSION'), fileAt(here, 'HEAD', 'LOG')]).toEqual(['2', log]);
});

test('nor when an amendment has it done again', async () => {
  const here = world({ VERSION: '1\n', old: '' });
  const team = await here.team();
  await team.run({ tasks: [stepTask('true'), writes('other')] });
  const { status, head } = await team.amend({ tasks: [stepTask(':'), writes('other')] }, { yes: true });
  expect([status, fileAt(here, head, 'VERSION')]).toEqual(['accepted', '2']);
});

test('nor when git fails after the work is done', async () => {
  const here = world({
    VERSION: '1\n',
    old: '',
    '.gitattributes': 'old filter=strict\nkept filter=strict\n',
    kept: 'a',
  });
  const [once, broken] = ['once', 'broken'].map((name) => join(here.outside, name));
  git(here.dir, 'config', 'filter.strict.clean', 'cat');
  git(here.dir, 'config', 'filter.strict.smudge', `test ! -e '${broken}' && cat`);
  git(here.dir, 'config', 'filter.strict.required', 'true');
  const team = await here.team();
  const step = { ...stepTask('true'), retries: 1, ...checks(`test -e '${once}' || touch '${once}' '${broken}'`) };
  expect((await team.run({ tasks: [step] }, { solo: true })).tasks[0].reason).toContain('filter');
  rmSync(broken);
  const { status, head } = await team.retry();
  expect([status, fileAt(here, head, 'VERSION')]).toEqual(['accepted', '2']);
});

test.for(['a command', 'an agent'])(
  "a conflict in a file that a command changed last loses none of %s's earlier work in it",
  async (first) => {
    const here = world({ LOG: 'start\n' });
    const agent = shellAgent("if grep -q '^<<<' LOG; then sed -i '/^[<=>|]\\{7\\}/d' LOG; else echo a >> LOG; fi");
    const team = await here.team();
    const tasks = [
      task('a', 'LOG', first === 'a command' ? { run: 'echo a >> LOG' } : {}),
      task('b', 'b', { run: 'touch b; echo b >> LOG', allowed_paths: ['LOG'], depends_on: ['a'] }),
    ];
    await team.run({ ...agent, tasks });
    writeFiles(here.dir, { LOG: 'start\nmine\n' });
    commitAll(here.dir);
    await team.apply();
    expect(fileAt(here, 'HEAD', 'LOG').split('\n').sort()).toEqual(['a', 'b', 'mine', 'start']);
  },
);
