import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { byId, changedIn, checks, fileAt, traces } from '../../scenarios/support.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';

const files = { 'lib.txt': 'old\n', 'app.txt': 'old\n', 'log.txt': 'start\n' };
const AGREE = 'cmp -s lib.txt app.txt';
const says = (id, run = `echo new > ${id}.txt`, more = {}) =>
  writes(id, undefined, { run: `echo ${id} >> $OUTSIDE/ran; ${run}`, ...checks(AGREE), ...more });
const pair = (app?: string, more = {}) => [says('lib'), says('app', app, { lands_with: ['lib'], ...more })];
const ran = (w) => traces(w, 'ran').sort();

describe('tasks that land together', () => {
  it('pass only as a whole, take turns at a shared file, and reach the branch side by side', async () => {
    const w = world(files);
    const logs = (id, more = {}) =>
      says(id, `echo new > ${id}.txt; echo ${id} >> log.txt`, { allowed_paths: ['log.txt'], ...more });
    const team = await w.team();
    const report = await team.run({
      ...checks(AGREE),
      workspace: { build: AGREE },
      concurrency: 1,
      tasks: [
        logs('lib', { verification: [{ reproduces: 'cat a*.txt | grep -q new' }] }),
        writes('first'),
        logs('app', { lands_with: ['lib'], depends_on: ['first'] }),
        writes('last', undefined, { depends_on: ['lib'], ...checks('grep -q new app.txt') }),
      ],
    });
    expect(report.tasks.map(({ state, attempts }) => [state, attempts])).toEqual(Array(4).fill(['accepted', 1]));
    expect(fileAt(w, report.branch, 'log.txt').split('\n').sort()).toEqual(['app', 'lib', 'start']);
    const { lib, app } = byId(report);
    expect(lib.evidence).toContainEqual(expect.objectContaining({ on: 'base', passed: true }));
    expect(app).toMatchObject({ landsWith: ['lib'], untested: false });
    expect(git(w.dir, 'show', '--format=', '--name-only', app.commit)).toBe('app.txt\nlog.txt');
    await team.apply();
    expect(
      git(w.dir, 'log', '--format=%(trailers:key=Troupe-Lands-With,valueonly)', '-3')
        .split(/\s+/)
        .filter(Boolean)
        .sort(),
    ).toEqual(['app', 'lib']);
  });

  it("send a failure back to the task at fault alone, with the others' files in view", async () => {
    const w = world(files);
    const agent = commandAgent(
      w,
      `if (role === 'reviewer') return { verdict: 'pass' };
       const isRepair = prompt.includes('app.txt is stale');
       write(task + '.txt', task === 'lib' ? 'new' : isRepair ? fs.readFileSync('lib.txt', 'utf8') : 'guess');`,
    );
    const exports = [{ name: 'greet', signature: 'greet(name: string)' }];
    const report = await (await w.team()).run({
      ...agent.settings,
      review: true,
      verification: [{ test_passes: `${AGREE} || { echo "app.txt is" stale; exit 1; }` }],
      tasks: [
        { id: 'lib', description: 'Change it', outputs: [{ file: 'lib.txt', exports }] },
        { id: 'app', description: 'Follow it', outputs: ['app.txt'], lands_with: ['lib'] },
      ],
    });
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 2 }] });
    expect(git(w.dir, 'show', '--format=', '--name-only', report.tasks[1].commit)).toBe('app.txt');
    const prompts = agent.calls().flatMap(({ task, prompt }) => (task === 'app' ? prompt : []));
    expect(prompts).toHaveLength(4);
    for (const prompt of prompts) expect(prompt).toContain('greet(name: string)');
    expect(prompts.at(-1)).toContain('its work is in your folder');
  });

  it('land nothing while one has failed, say which, and go on from their work at a retry', async () => {
    const w = world(files);
    const team = await w.team();
    const mended = 'if [ -e $OUTSIDE/mended ]; then echo new; else echo bad; fi > app.txt';
    const tasks = [says('lib', undefined, { verification: [] }), pair(mended, { retries: 0 })[1], writes('other')];
    const failed = await team.run({ tasks });
    expect(states(failed)).toEqual({ lib: 'blocked', app: 'failed', other: 'accepted' });
    expect(failed.tasks[0].reason).toContain('It lands with app, which failed');
    expect(changedIn(w, failed.branch)).toEqual(['other.txt']);

    writeFileSync(join(w.outside, 'mended'), '');
    const report = await team.retry('lib');
    expect(report.status).toBe('accepted');
    expect(ran(w)).toEqual(['app', 'app', 'lib']);
  });

  it('wait for a person together, survive kill -9 and an amendment, and stop when one is cancelled', async () => {
    const w = world(files);
    const held = await gate();
    const manual = { verification: [{ manual: 'It reads well.' }] };
    const tasks = pair(`${held.wait}; echo new > app.txt`, manual);
    const first = w.start('run', w.contract({ ...checks(AGREE), tasks }));
    await held.reached();
    first.child.kill('SIGKILL');
    await first.ended;
    held.open();
    const team = await w.team();
    const waiting = await team.resume();
    expect(waiting).toMatchObject({
      status: 'waiting',
      tasks: [{ reason: expect.stringContaining('land with app') }, {}],
    });

    const cancelled = await team.cancel('app');
    await team.drained();
    expect(states(await team.status())).toEqual({ lib: 'blocked', app: 'cancelled' });
    expect(changedIn(w, cancelled.branch)).toEqual([]);
    const amended = await w.troupe('amend', w.contract({ ...checks(AGREE), tasks: pair() }), '--yes', '--json');
    expect(amended.json.status).toBe('accepted');
    expect(changedIn(w, cancelled.branch)).toEqual(['app.txt', 'lib.txt']);
  });

  it('may be the leaves of a mission, and settle a conflict among themselves', async () => {
    const w = world(files);
    const both = await gate();
    const leaves = ['lib', 'app'].map((id) => ({ id, description: id, outputs: [`${id}.txt`], ...checks(AGREE) }));
    const agent = commandAgent(
      w,
      `if (role === 'member') return { contract: { tasks: ${JSON.stringify([leaves[0], { ...leaves[1], lands_with: 'lib' }])} } };
       write(task + '.txt', 'new');
       write('log.txt', fs.readFileSync('log.txt', 'utf8').includes('<<<') ? 'both' : task);
       sh(${JSON.stringify(both.wait)});`,
    );
    both.reached(2).then(both.open);
    const mission = { id: 'all', kind: 'mission', description: 'Rename it', allowed_paths: ['*.txt'] };
    const contract = { ...agent.settings, shared_paths: ['log.txt'], tasks: [mission] };
    const report = await (await w.team()).run(contract, { solo: true });
    expect(report.status).toBe('accepted');
    expect(report.tasks[0].leaves.map(({ attempts }) => attempts).sort()).toEqual([1, 2]);
    expect(fileAt(w, report.branch, 'log.txt')).toBe('both');
  });

  it('each take in their own part of what a formatter rewrites, at no attempt', async () => {
    const w = world(files);
    const report = await (await w.team()).run({ ...checks('sed -i s/new/NEW/ lib.txt app.txt'), tasks: pair() });
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
    expect(fileAt(w, report.branch, 'app.txt')).toBe('NEW');
  });
});
