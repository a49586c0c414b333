import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checks, fileAt } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { git } from '../../support/repository.js';
import { world, writes } from '../../support/world.js';

const LINES = 'a\nb\nc\nd\ne\nf\n';
const task = (id, more = {}) => ({ id, description: id, outputs: [`${id}.txt`], allowed_paths: ['log.txt'], ...more });
const manual = { verification: [{ manual: 'It reads well.' }] };

/** `edit` is an expression for the new `log.txt`, from `log`. The task lib has the first turn. */
async function sharing(edit: string, app: object = manual, more: object = {}, lib: object = {}) {
  const w = world({ 'log.txt': LINES });
  const agent = commandAgent(
    w,
    `const log = fs.readFileSync('log.txt', 'utf8');
     const isSteered = pack.steers.length > 0;
     write(task + '.txt', isSteered ? 'newer' : 'new');
     write('log.txt', ${edit});`,
  );
  const settings = { ...agent.settings, concurrency: 1, ...more };
  const team = await w.team();
  const report = await team.run({
    ...settings,
    tasks: [task('lib', lib), task('app', { lands_with: ['lib'], ...app })],
  });
  return { w, team, settings, report };
}

describe("a task's commit holds its own lines, and none of its group's", () => {
  it('so what one takes back does not land with another', async () => {
    const { w, team } = await sharing(`task === 'app' ? log + 'app' : isSteered ? log.slice(5) : 'oops\\n' + log`);
    await team.steer('lib', 'Drop the first line.', { wait: true });
    expect(fileAt(w, (await team.approve('app')).branch, 'log.txt')).toBe(`${LINES}app`);
  });

  it('nor does the work of a task that an amendment removes', async () => {
    const { w, settings } = await sharing(`task === 'lib' ? 'lib\\n' + log : log.replace(/(app)?$/, 'app')`);
    const contract = w.contract({ ...settings, tasks: [task('app'), writes('other')] });
    const { json } = await w.troupe('amend', contract, '--yes', '--json');
    expect(json.status).toBe('accepted');
    expect(fileAt(w, json.branch, 'log.txt')).toBe(`${LINES}app`);
  });

  it.each([
    ['adds to', `log.replace('lib', 'lib\\napp')`, `lib\napp\n${LINES}`],
    ['deletes', 'log.slice(4)', LINES],
  ])('and lands after the line that it %s, though it was offered first', async (_, edit, result) => {
    const { w, team } = await sharing(`task === 'app' ? ${edit} : 'lib\\n' + log`, {}, {}, manual);
    const end = await team.approve('lib');
    expect(end).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
    expect(fileAt(w, end.branch, 'log.txt')).toBe(result.trim());
  });

  it('and keeps a line that another added too, when that one takes it back', async () => {
    const w = world({ 'log.txt': LINES });
    const both = await gate();
    const agent = commandAgent(
      w,
      `write(task + '.txt', 'new' + pack.steers.length);
       if (pack.steers.length === 0) {
         write('log.txt', 'same');
         sh(${JSON.stringify(both.wait)});
       } else if (task === 'lib') write('log.txt', ${JSON.stringify(LINES)});`,
    );
    both.reached(2).then(both.open);
    const own = { allowed_paths: [], ...manual };
    const tasks = [task('lib', own), task('app', { ...own, lands_with: ['lib'] })];
    const team = await w.team();
    await team.run({ ...agent.settings, shared_paths: ['log.txt'], tasks });
    await team.steer('app', 'Once more.', { wait: true });
    await team.steer('lib', 'Leave the log.', { wait: true });
    await team.approve('lib');
    expect(fileAt(w, (await team.approve('app')).branch, 'log.txt')).toBe('same');
  });

  it('even when a formatter rewrites their file', async () => {
    const edit = `task === 'app' ? log + 'app' : 'lib\\n' + log`;
    const { w, report } = await sharing(edit, {}, checks('sed -i s/lib/LIB/ log.txt'));
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
    expect(fileAt(w, report.branch, 'log.txt')).toBe(`LIB\n${LINES}app`);
    expect(git(w.dir, 'show', '--format=', report.tasks[0].commit)).not.toContain('+app');
  });
});

describe('a person who takes over a task of a group', () => {
  it("has the others' work in the folder, and hands back only their own", async () => {
    const { w, team } = await sharing(`task === 'lib' ? log + 'lib\\n' : log`);
    const { folder } = await team.takeover('app');
    expect(readFileSync(join(folder, 'lib.txt'), 'utf8')).toBe('new');
    appendFileSync(join(folder, 'log.txt'), 'by hand');
    await team.handback('app', { done: true, wait: true });
    expect(fileAt(w, (await team.approve('app')).branch, 'log.txt')).toBe(`${LINES}lib\nby hand`);
  });

  it("does not answer for the others' files after kill -9", async () => {
    const w = world({ 'log.txt': LINES });
    const held = await gate();
    const agent = commandAgent(w, `write(task + '.txt', 'new'); if (task === 'app') sh(${JSON.stringify(held.wait)});`);
    const tasks = [task('lib'), task('app', { lands_with: ['lib'] })];
    const host = w.start('run', w.contract({ ...agent.settings, concurrency: 1, tasks }));
    await held.reached();
    host.child.kill('SIGKILL');
    await host.ended;
    const team = await w.team();
    const { folder } = await team.takeover('app');
    held.open();
    expect(git(folder, 'status', '--short')).not.toContain('lib.txt');
    writeFileSync(join(folder, 'app.txt'), 'by hand');
    expect((await team.handback('app', { done: true, wait: true })).status).toBe('accepted');
  });
});
