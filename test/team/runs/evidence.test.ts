import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';

const byId = (report) => Object.fromEntries(report.tasks.map((task) => [task.id, task]));

describe('a report is only a claim', () => {
  it('refuses DONE with nothing, a wrong signature or a stray file, and accepts silent work', async () => {
    const w = world({ 'old.txt': 'old\n', 'README.md': 'A project.\n' });
    w.guardCheckout();
    const agent = commandAgent(
      w,
      `if (task === 'signature') write('add.ts', 'export function add(a: string, b: string): string { return a + b; }');
       if (task === 'stray') { write('stray.txt', 'ok'); write('README.md', 'Mine now.'); }
       if (task === 'silent') { write('silent.txt', 'ok'); process.exit(1); }
       return { status: 'DONE', summary: 'All done.' };`,
    );
    const task = (id, output, more = {}) => ({
      id,
      description: id,
      owner: 'leader',
      retries: 0,
      outputs: [output],
      ...more,
    });
    const exports = [{ name: 'add', signature: 'function add(a: number, b: number): number' }];
    const report = await (await w.team()).run({
      ...agent.settings,
      tasks: [
        task('nothing', { file: 'old.txt' }),
        task('signature', { file: 'add.ts', exports }, { verification: [{ export_matches: 'add' }] }),
        task('stray', { file: 'stray.txt' }),
        task('silent', { file: 'silent.txt' }),
        ...['nothing', 'signature', 'stray', 'silent'].map((id) =>
          writes(`after-${id}`, undefined, { depends_on: [id] }),
        ),
      ],
    });

    const tasks = byId(report);
    expect(report.status).toBe('failed');
    expect(tasks.nothing).toMatchObject({ state: 'failed', reason: 'The agent changed nothing.' });
    expect(tasks.signature.evidence.at(-1)).toMatchObject({ kind: 'export', path: 'add.ts', line: 1, passed: false });
    expect(tasks.stray).toMatchObject({ state: 'failed', reason: expect.stringContaining('README.md') });
    expect(git(w.dir, 'show', `${tasks.stray.saved}:README.md`)).toBe('Mine now.');
    expect(tasks.silent).toMatchObject({ state: 'accepted', untested: true });
    for (const id of ['nothing', 'signature', 'stray'])
      expect(tasks[`after-${id}`]).toMatchObject({ state: 'blocked', attempts: 0 });
    expect(git(w.dir, 'diff', '--name-only', 'main', report.branch).split('\n')).toEqual([
      'after-silent.txt',
      'silent.txt',
    ]);
    expect(git(w.dir, 'log', '-1', '--format=%(trailers)', tasks.silent.commit)).toBe(
      `Troupe-Task: silent\nTroupe-Owner: leader\nTroupe-Run: ${report.run}`,
    );
    expect(readFileSync(join(w.dir, '.task-manifest/outputs/stray/completion.md'), 'utf8')).toContain(
      'outside its boundary',
    );
  });

  it('never lands both of two changes that pass alone and fail together', async () => {
    const w = world();
    const both = await gate();
    const racing = (id) => writes(id, undefined, { run: `${both.wait} && echo ${id} > ${id}.txt` });
    const running = (await w.team()).run({
      verification: [{ test_passes: '! test -e a.txt -a -e b.txt' }],
      tasks: [racing('a'), racing('b'), racing('c')],
    });
    await both.reached(3);
    both.open();
    const report = await running;

    expect([states(report).a, states(report).b].sort()).toEqual(['accepted', 'failed']);
    expect(states(report).c).toBe('accepted');
    for (const commit of git(w.dir, 'rev-list', report.branch).split('\n')) {
      expect(git(w.dir, 'ls-tree', '--name-only', commit, 'a.txt', 'b.txt')).not.toBe('a.txt\nb.txt');
    }
  });

  it('returns to its owner the commit that integration finds at fault, and only adds to the branch', async () => {
    const w = world();
    const report = await (await w.team()).run({
      tasks: [
        writes('strict', undefined, { verification: [{ test_passes: '! grep -qs bad loose.txt' }] }),
        writes('loose', undefined, {
          depends_on: ['strict'],
          run: 'if [ "$TROUPE_ATTEMPT" = 1 ]; then echo bad; else echo good; fi > loose.txt',
        }),
        writes('later', undefined, { depends_on: ['loose'] }),
      ],
    });
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 2 }, { attempts: 1 }] });
    expect(
      git(w.dir, 'log', '--format=%(trailers:key=Troupe-Task,valueonly,separator=)', `main..${report.branch}`).split(
        '\n',
      ),
    ).toEqual(['loose', 'later', 'loose', 'strict']);
  });

  it('refuses a secret and a protected path, and suspects a clause that several fail', async () => {
    const w = world({ 'judge.sh': 'exit 0\n' });
    const token = `printf 'ghp_%s' wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx`;
    const impossible = { retries: 0, verification: [{ test_passes: 'test -e never' }] };
    const report = await (await w.team()).run({
      protected_paths: ['judge.sh'],
      tasks: [
        writes('secret', undefined, { retries: 0, run: `${token} > secret.txt` }),
        { id: 'cheat', description: 'Cheat', allowed_paths: ['*.sh'], retries: 0, run: 'echo true > judge.sh' },
        writes('x', undefined, impossible),
        writes('y', undefined, impossible),
      ],
    });
    expect(report.head).toBe(report.base);
    expect(byId(report).secret.evidence.at(-1)).toMatchObject({ kind: 'secret', path: 'secret.txt', passed: false });
    expect(byId(report).cheat.reason).toContain('protected paths: judge.sh');
    expect(report.suspects).toEqual([{ clause: 'the command test -e never', tasks: ['x', 'y'] }]);
  });
});

describe('the ladder', () => {
  it('goes from a leaf to a fresh leaf to the owner to the leader, and a retry goes on from there', async () => {
    const w = world();
    const agent = commandAgent(
      w,
      `fs.appendFileSync('work.txt', role + attempt + '\\n');
       return { status: 'PARTIAL', summary: 'Tried.', remaining: ['the fourth line'] };`,
    );
    const team = await w.team();
    const check = 'echo "only $(wc -l < work.txt) lines"; test $(wc -l < work.txt) -ge 4';
    const report = await team.run({
      ...agent.settings,
      tasks: [
        { id: 'work', description: 'Write four lines', outputs: ['work.txt'], verification: [{ test_passes: check }] },
        writes('next', undefined, { depends_on: ['work'] }),
        writes('last', undefined, { depends_on: ['next'] }),
        writes('other'),
      ],
    });
    expect(states(report)).toEqual({ work: 'failed', next: 'blocked', last: 'blocked', other: 'accepted' });
    expect(report.tasks[0]).toMatchObject({ attempts: 3, remaining: ['the fourth line'] });
    const [first, second, third] = agent.calls();
    expect([first.role, second.role, third.role]).toEqual(['leaf', 'leaf', 'member']);
    expect(first.prompt).toMatch(/^Your ROLE_TYPE is sub-agent\./);
    expect(Object.keys(first.pack)).toEqual(
      expect.arrayContaining([
        'goal',
        'boundary',
        'inputs',
        'interfaceVersion',
        'outputs',
        'acceptance',
        'failurePolicy',
      ]),
    );
    expect(second.prompt).toContain('only 1 lines');
    expect(third.pack.lastFailure.evidence[0].output).toContain('only 2 lines');

    const retried = await team.retry('work');
    expect(retried.status).toBe('accepted');
    expect(git(w.dir, 'show', `${retried.branch}:work.txt`)).toBe('leaf1\nleaf2\nmember3\nleaf4');
  });

  it('leaves behind the files that an attempt was refused for', async () => {
    const w = world();
    const run = 'echo ok > a.txt; [ "$TROUPE_ATTEMPT" = 2 ] || echo no > stray.txt';
    const report = await (await w.team()).run({ tasks: [writes('a', undefined, { run })] }, { solo: true });
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }] });
    expect(git(w.dir, 'diff', '--name-only', 'main', report.branch)).toBe('a.txt');
  });

  it('stops all other work when a task with on_failure: abort fails', async () => {
    const w = world();
    const [slow, failing] = await Promise.all([gate(), gate()]);
    const running = (await w.team()).run({
      tasks: [
        writes('vital', undefined, { run: `${failing.wait}; false`, retries: 0, on_failure: 'abort' }),
        writes('after', undefined, { depends_on: ['vital'] }),
        writes('slow', undefined, { run: `echo half > slow.txt; ${slow.wait}` }),
      ],
    });
    await slow.reached();
    failing.open();
    const report = await running;
    expect(report.status).toBe('failed');
    expect(report.tasks[0].evidence).toMatchObject([{ kind: 'command', exitCode: 1, tree: expect.any(String) }]);
    expect(states(report)).toEqual({ vital: 'failed', after: 'blocked', slow: 'cancelled' });
    expect(git(w.dir, 'show', `${report.tasks[2].saved}:slow.txt`)).toBe('half');
  });
});
