import { expect, test } from 'vitest';
import { Notes } from '../../../src/store/memory/notes.js';
import { recentRuns } from '../../../src/team/run-list.js';
import { drive } from '../../../src/team/runs/drive.js';
import { giveFeedback, type Remark, repliesTo } from '../../../src/team/runs/feedback.js';
import { mergeIn } from '../../../src/team/runs/merge-in.js';
import { task } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { configure } from '../../support/modes.js';
import { commitAll } from '../../support/repository.js';
import { writeFiles } from '../../support/scratch.js';
import { world } from '../../support/world.js';
import { hosted } from './published.js';

const comment = (id: string, text: string, path?: string): Remark => ({ id, kind: 'comment', from: 'ana', text, path });

test('later rounds and conflicts are told what is so, and the run stays what it was', async () => {
  const here = world();
  const agent = commandAgent(
    here,
    `if (role === 'planner') return { level: 'L1', contract: { tasks: [${JSON.stringify(task('a', 'a.txt', { owner: 'shop' }))}] } };
    if (role === 'reviewer') return { verdict: 'pass' };
    const done = (text, more) => (write('a.txt', text), { status: 'DONE', summary: 'Done.', ...more });
    if (!pack.remarks) return done('first\\n', { learned: ['The first line of a.txt is a heading.'] });
    if (pack.conflicts.length) return done('both\\n');
    if (pack.remarks[0].id === '1') return done('cents\\n', {
      learned: ['In a.txt money is always kept as whole cents, as the reviewer wants.'],
      replies: [{ remark: 1, text: 'Cents now.', changed: true, lesson: 'Keep money in a.txt in whole cents.' }] });
    return { status: 'DONE', summary: 'Done.', replies: [
      { remark: 1, text: '', lesson: '' }, { remark: 2, text: attempt > 1 ? 'It is.' : '', lesson: '' } ] };`,
  );
  configure(here, { ...agent.settings, review: true, members: [{ name: 'shop', paths: ['*.txt'] }] });
  writeFiles(here.dir, { '.git/info/exclude': '.task-manifest' });
  commitAll(here.dir);
  const { hosting, team } = await hosted(here);
  const { run } = await team.goal('Write the prices', { yes: true });
  const rest = () => drive(hosting, run, {});
  const prompt = (back: number) => agent.calls().at(-back).prompt;
  await giveFeedback(hosting, run, '1', [comment('1', 'Use whole cents for money.', 'a.txt')]);
  await rest();
  expect.soft(prompt(2)).toContain('for the member `shop`');
  expect.soft(prompt(1).match(/Fail the change/g)).toHaveLength(1);

  await giveFeedback(hosting, run, '2', [comment('2', 'One note inline.'), comment('3', 'A heading?', 'a.txt')]);
  const { tasks } = await rest();
  expect.soft(prompt(1)).toContain('The first line of a.txt is a heading.');
  expect.soft(prompt(1)).not.toMatch(/never applied|as the reviewer wants/);
  expect.soft((await repliesTo(hosting, run, '2')).map(({ text }) => text)).toEqual(['', 'It is.']);
  expect.soft(tasks.map(({ untested }) => untested)).toEqual([true, true, false]);
  expect.soft((await recentRuns(hosting.session)).runs).toMatchObject([{ title: 'Write the prices' }]);

  writeFiles(here.dir, { 'a.txt': 'base\n' });
  await mergeIn(hosting, run, commitAll(here.dir));
  expect((await rest()).status).toBe('accepted');
  expect.soft(prompt(2)).toContain('Your paths are `a.txt`, `*.txt`.');
  expect.soft(prompt(2)).not.toContain('was not accepted');
  expect.soft(prompt(1)).not.toMatch(/only what was done since|will be posted/);

  const marks = async () =>
    (await team.members('shop'))[0]?.notes.map(({ unapplied, changed }) => [unapplied, changed]).sort();
  expect.soft(await marks()).toEqual([
    [false, []],
    [true, []],
  ]);
  await new Notes(hosting.session.bus.store).noteMerged(run, Date.now());
  expect(await marks()).toEqual([
    [false, []],
    [false, []],
  ]);
});
