import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runningLocalServer } from '../../../src/bus/server/local.js';
import { gate } from '../../support/gate.js';
import { isRunning, processesMarked } from '../../support/processes.js';
import { git } from '../../support/repository.js';
import { subscriber } from '../../support/subscriber.js';
import { states, world, writes } from '../../support/world.js';

const noted = (id, more = {}, before = '') =>
  writes(id, undefined, { run: `echo ${id} >> $OUTSIDE/ran; ${before} echo ${id} > ${id}.txt`, ...more });
const ran = (w) => readFileSync(join(w.outside, 'ran'), 'utf8').trim().split('\n').sort();

/** Puts a git first on the PATH which, once, kills its caller as soon as the run's branch has come to hold `file`. */
function killOnceBranchHolds({ outside }, file: string) {
  const script = `#!/bin/sh
PATH=/usr/bin:/bin
case "$*" in *update-ref*refs/heads/troupe/*) ;; *) exec git "$@" ;; esac
git "$@" || exit
if [ -n "$(git log --branches=troupe -- ${file})" ] && mkdir "$OUTSIDE/killed" 2>/dev/null; then kill -9 $PPID; fi
`;
  writeFileSync(join(outside, 'bin/git'), script, { mode: 0o755 });
  return () => existsSync(join(outside, 'killed'));
}

describe('after kill -9', () => {
  it('a run that is killed at every step still ends accepted, with no task done twice', async () => {
    const w = world();
    w.guardCheckout();
    const [listening, working] = await Promise.all([gate(), gate()]);
    const wasKilledUnrecorded = killOnceBranchHolds(w, 'a.txt');
    const check = { verification: [{ test_passes: 'test -s a.txt' }] };
    const file = w.contract({
      verification: [{ test_passes: listening.wait }],
      tasks: [
        noted('a', check),
        noted('b', { depends_on: ['a'], ...check }, `echo half >> half.txt; ${working.wait};`),
      ].map((task) => ({ ...task, allowed_paths: [`half.txt`] })),
    });
    const first = w.start('run', file);
    // Held in the check of the base, so that no step ends unheard.
    await listening.reached();
    const { heard, hears } = await subscriber(w);
    first.child.kill('SIGKILL');
    await first.ended;
    listening.open();

    // Each is the message that ends a step. A host is killed as soon as one that it has sent is seen.
    const steps = [
      'prepare.done',
      'slot.granted',
      'leaf.produced',
      'change.offered',
      'merge.done',
      'publish.done',
      'receipt',
    ];
    const killAt = async (moment) => {
      const host = w.start('resume');
      await Promise.race([moment, host.ended]);
      host.child.kill('SIGKILL');
      await host.ended;
    };
    for (const step of steps)
      if (!heard.some(({ type }) => type === step)) await killAt(hears(({ type }) => type === step));
    expect(wasKilledUnrecorded()).toBe(true);
    await killAt(working.reached());
    const workers = processesMarked(w.marker).filter(({ program }) => !program.includes('nats-server'));
    expect(workers).not.toEqual([]);
    expect((await w.troupe('status', '--json')).json).toMatchObject({
      status: 'interrupted',
      tasks: [{ state: 'accepted' }, { state: 'running' }],
    });

    const before = { ran: ran(w), starts: working.arrived };
    const host = w.start('resume');
    await working.reached(before.starts + 1);
    expect(workers.filter(({ pid }) => isRunning(pid))).toEqual([]);
    // The last to leave stops the server, and `status` was the last.
    const again = await subscriber(w);
    working.open();
    await again.hears(({ type }) => type === 'queue.integrate');
    host.child.kill('SIGKILL');
    await host.ended;

    const { code, json } = await w.troupe('resume', '--json');
    expect({ code, ...json }).toMatchObject({ code: 0, status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }] });
    expect(ran(w)).toEqual([...before.ran, 'b']);
    expect(git(w.dir, 'rev-list', `main..${json.branch}`).split('\n')).toEqual([
      json.tasks[1].commit,
      json.tasks[0].commit,
    ]);
    // The interrupted command began again, and not on top of its own work.
    expect(git(w.dir, 'show', `${json.branch}:half.txt`)).toBe('half');
  });

  it('a side effect that was cut off waits for a person, and two resumes at once do each other task once', async () => {
    const w = world();
    w.guardCheckout();
    const [sending, other] = await Promise.all([gate(), gate()]);
    const mail = {
      id: 'mail',
      description: '[side-effect] Send the mail',
      depends_on: ['a'],
      run: `echo mail >> $OUTSIDE/ran; ${sending.wait}`,
      verification: [{ test_passes: 'echo check >> $OUTSIDE/ran' }],
    };
    const later = ['c', 'd'].map((id) => noted(id, { depends_on: ['b'] }));
    const file = w.contract({
      tasks: [noted('a'), mail, writes('b', undefined, { run: `${other.wait}; echo > b.txt` }), ...later],
    });
    const host = w.start('run', file);
    await Promise.all([sending.reached(), other.reached()]);
    host.child.kill('SIGKILL');
    await host.ended;

    const resumes = [w.troupe('resume', '--yes'), w.troupe('resume', '--json')];
    await other.reached(2);
    other.open();
    const [plain, json] = await Promise.all(resumes);
    expect([plain.code, json.code]).toEqual([3, 3]);
    expect(plain.stdout).toContain('troupe retry mail');
    expect(states(json.json)).toEqual({ a: 'accepted', mail: 'waiting', b: 'accepted', c: 'accepted', d: 'accepted' });
    expect(ran(w)).toEqual(['a', 'c', 'd', 'mail']);

    expect((await w.troupe('approve', '--done', 'mail')).code).toBe(0);
    expect((await w.troupe('verify')).code).toBe(0);
    expect(ran(w)).toEqual(['a', 'c', 'check', 'd', 'mail']);
  });

  it('of the server, the run goes on', async () => {
    const w = world();
    w.guardCheckout();
    const working = await gate();
    const host = w.start(
      'run',
      '--json',
      w.contract({ tasks: [noted('a', {}, `${working.wait};`), noted('b', { depends_on: ['a'] })] }),
    );
    await working.reached();
    expect(runningLocalServer(join(w.dir, '.git/troupe'))).toBeDefined();
    const [server] = processesMarked(w.marker).filter(({ program }) => program.includes('nats-server'));
    process.kill(server.pid, 'SIGKILL');
    working.open();
    expect((await host.ended).json.status).toBe('accepted');
    expect(ran(w)).toEqual(['a', 'b']);
  });
});
