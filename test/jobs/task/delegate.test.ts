import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../../support/command-agent.js';
import { configure } from '../../support/modes.js';
import { commitAll, git } from '../../support/repository.js';
import { type World, world } from '../../support/world.js';

const FILES = { 'src/total.txt': 'floor\n', 'src/tax.txt': 'floor\n', 'src/fee.txt': 'floor\n' };
const REPRODUCTION = 'sh test/total.sh';

/** A coordinator that makes these moves in turn, those that are refused too, and leaves that behave as `leaf` says. */
function scripted(here: World, moves: object[], leaf: string, more: (entry: object) => object = () => ({})) {
  const agent = commandAgent(
    here,
    `if (role === 'reviewer') return { verdict: 'pass' };
     if (role === 'member') {
       const made = process.env.OUTSIDE + '/moves';
       fs.appendFileSync(made, fs.readdirSync('.').filter((name) => name !== '.git').join() + '\\n');
       return ${JSON.stringify(moves)}[fs.readFileSync(made, 'utf8').split('\\n').length - 2];
     }
     const name = task.replace(/^\\d+-\\w+-/, '');
     ${leaf}
     return { status: 'DONE', summary: name };`,
  );
  configure(here, { ...agent.settings, ...more(agent.entry) });
  commitAll(here.dir);
  const calls = (wanted: string) => agent.calls().filter(({ role }) => role === wanted);
  return { calls, leaves: () => calls('leaf').map(({ task }) => task) };
}

const round = (phase: string, dispatches: object[], more = {}) => ({ phase, dispatches, ...more });

test('a bug fix is reproduced first, widened only with consent, reviewed once and lands as one commit', async () => {
  const here = world(FILES);
  const mend = { name: 'mend', goal: 'It rounds.', steps: 'Replace floor with round in {}.' };
  const agent = scripted(
    here,
    [
      round('write', [{ ...mend, targets: ['src/total.txt'] }], { pattern: 'floor' }),
      round('read', [{ name: 'look', goal: 'How is it rounded?' }]),
      round('test', [{ name: 'repro', goal: 'A failing test.', files: ['test/total.sh'] }], {
        reproduction: REPRODUCTION,
      }),
      round('write', [{ ...mend, targets: ['src/total.txt'] }], { pattern: 'floor where round is meant' }),
      round('write', [{ ...mend, targets: ['src/tax.txt', 'src/fee.txt'], check: 'grep -q round {}' }]),
      { done: 'All three round now.' },
    ],
    `if (name === 'look') { write('stray.txt', 'x'); write('src/tax.txt', 'spoilt'); return { status: 'DONE', result: 'A FINDING' }; }
     if (name === 'repro') write('test/total.sh', 'grep -q round src/total.txt');
     if (name.startsWith('mend')) {
       if (!fs.readFileSync(/\`(\\S+1-read-look.json)\`/.exec(prompt)[1], 'utf8').includes('A FINDING')) return { status: 'BLOCKED' };
       write(name.slice(5), fs.readFileSync(name.slice(5), 'utf8').replace('floor', 'round'));
     }`,
    () => ({ review: true }),
  );
  here.guardCheckout();

  const asked = await here.troupe('delegate', 'Fix the rounding bug in total.txt', '--check', 'ls src', '--json');
  expect(agent.calls('member')[0].prompt).toContain('The whole must pass `ls src`');
  expect(asked.code).toBe(3);
  expect(asked.json.tasks[0].reason).toContain('beyond src/total.txt, to src/tax.txt, src/fee.txt');
  expect(agent.calls('member')[1].prompt).toContain('must see fail before anything is written');
  expect(agent.leaves()).toEqual(['1-read-look', '2-test-repro', '3-write-mend src/total.txt', '4-read-pattern']);

  const report = await (await here.team()).answer('yes');
  expect(report).toMatchObject({ status: 'accepted', answer: 'All three round now.', tasks: [{ attempts: 1 }] });
  expect(
    report.tasks[0].evidence.filter((item) => item.kind === 'command' && item.command === REPRODUCTION),
  ).toMatchObject([
    { on: 'base', exitCode: 1, passed: true },
    { exitCode: 0, passed: true },
  ]);
  expect(git(here.dir, 'rev-list', '--count', `main..${report.branch}`)).toBe('1');
  expect(git(here.dir, 'diff', '--name-only', 'main', report.branch).split('\n')).toEqual([
    'src/fee.txt',
    'src/tax.txt',
    'src/total.txt',
    'test/total.sh',
  ]);
  expect(git(here.dir, 'show', `${report.branch}:src/tax.txt`)).toBe('round');
  expect(agent.calls('reviewer')).toHaveLength(1);
  expect(JSON.stringify(agent.calls('reviewer'))).not.toContain('All three round now.');
  expect(agent.calls('leaf').filter(({ prompt }) => prompt.includes('A FINDING'))).toEqual([]);
  const seenByCoordinator = readFileSync(join(here.outside, 'moves'), 'utf8').trim().split('\n');
  expect(new Set(seenByCoordinator)).toEqual(new Set(['results']));
});

test('a reproduction that passes before the change is refused, and nothing is written', async () => {
  const here = world(FILES);
  const write = round('write', [{ name: 'mend', goal: 'It rounds.', steps: 'Do it.', files: ['src/total.txt'] }], {
    pattern: 'floor',
  });
  const agent = scripted(
    here,
    [write, { reproduction: 'test -f src/total.txt' }, { reproduction: 'no-such-program' }],
    '',
  );

  const report = await (await here.team()).delegate('Round the total', { reproduction: 'grep -q floor src/total.txt' });
  expect(report).toMatchObject({ status: 'failed', head: report.base });
  expect(report.tasks[0]).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('The gap "reproduction"'),
  });
  expect(agent.calls('member')[0].prompt).toContain('passes before any change');
  expect(agent.leaves()).toEqual([]);
});

test('a change that leaves its reproduction failing goes back to the coordinator', async () => {
  const here = world(FILES);
  const write = (name: string) =>
    round('write', [{ name, goal: 'It rounds.', steps: 'Do it.', files: ['src/total.txt'] }]);
  const agent = scripted(
    here,
    [
      { reproduction: 'grep -q round src/*l.txt' },
      write('ceil'),
      { done: 'Mended.' },
      write('round'),
      { done: 'Now it is.' },
    ],
    `write('src/total.txt', name);`,
  );

  const report = await (await here.team()).delegate('Fix the bug in src/total.txt, only this one');
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2, failures: [{ attempt: 1 }] }] });
  expect(agent.calls('member')[3].prompt).toContain('Why the work was last not accepted');
  expect(agent.leaves()).toEqual(['1-write-ceil', '2-write-round']);
});

test('a conflict leads to a check, PARTIAL to its remainder, and a gap that stays open blocks by name', async () => {
  const here = world(FILES);
  const tests = { name: 'cover', goal: 'Cover the total.', files: ['test/total.sh'] };
  const agent = scripted(
    here,
    [
      round('read', [
        { name: 'sure', goal: 'Does it round?', steps: 'SECRET STEPS', agent: 'expert' },
        { name: 'unsure', goal: 'Does it round?', steps: 'PLAIN STEPS' },
      ]),
      round('process', [{ name: 'choose', goal: 'Choose.' }]),
      { settle: { check: 'grep -q round src/total.txt', if_passes: '1-read-sure', if_fails: '1-read-unsure' } },
      round('test', [tests]),
      round('test', [{ ...tests, context: 'Leave the source alone.' }]),
      round('test', [{ ...tests, context: 'Once more.' }]),
      { done: 'Covered.' },
    ],
    `if (name === 'sure') return { status: 'DONE', result: ['The total rounds.'], confidence: 1 };
     if (name === 'unsure') return { status: 'DONE', result: ['The total does not round.'], confidence: 0.1 };
     write('test/total.sh', task);
     if (task.startsWith('2')) { write('src/total.txt', 'round'); return { status: 'DONE' }; }
     if (task.startsWith('3')) return { status: 'PARTIAL', remaining: ['negative totals'] };
     if (task.startsWith('4')) return { status: 'BLOCKED', summary: 'No rule for negative totals.' };`,
    (entry) => ({ agents: { scripted: entry, expert: { ...entry, description: 'Rounding' } } }),
  );
  const team = await here.team();

  const report = await team.delegate('Cover the total with tests');
  expect(report).toMatchObject({ status: 'failed', head: report.base, tasks: [{ state: 'blocked' }] });
  expect(report.tasks[0].reason).toMatch(/The gap "cover" is still open .* No rule for negative totals/);
  const prompts = Object.fromEntries(agent.calls('leaf').map(({ task, prompt }) => [task, prompt]));
  expect(Object.keys(prompts).sort()).toEqual([
    '1-read-sure',
    '1-read-unsure',
    '2-test-cover',
    '3-test-cover',
    '4-test-cover',
  ]);
  expect(prompts['1-read-sure']).not.toMatch(/SECRET STEPS|## Context/);
  expect(prompts['1-read-unsure']).toContain('PLAIN STEPS');
  expect(prompts['2-test-cover'].match(/1-read-\w+.json/g)).toEqual(['1-read-unsure.json']);
  expect(prompts['3-test-cover']).toContain('outside its boundary: src/total.txt');
  expect(prompts['4-test-cover']).toContain('Finish exactly this:\n\n- negative totals');

  const retried = await team.retry();
  expect(retried.status).toBe('accepted');
  expect(git(here.dir, 'diff', '--name-only', 'main', retried.branch)).toBe('test/total.sh');
});
