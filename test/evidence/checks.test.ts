import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { TroupeError } from '../../src/common/errors.js';
import { checkNames } from '../../src/contract/check-kinds.js';
import { loadCheck, runChecks, takeBaseline } from '../../src/evidence/checks.js';
import { testFilesOf } from '../../src/evidence/test-files.js';
import { makeSubject } from './fixture.js';

const passes = (command) => ({ kind: 'test_passes', command });
const output = (file, ...exports) => ({ file, exports });
const FAILS_ONCE = 'test -e "$STATE/ran" || { touch "$STATE/ran"; exit 1; }';

describe('runChecks', () => {
  test('hashes each output once, with no checkout, and skips manual checks', async () => {
    const subject = await makeSubject(
      {},
      { a: 'text', b: '' },
      { outputs: [output('a'), output('b')], checkout: undefined },
    );
    const sha256 = createHash('sha256').update('text').digest('hex');
    expect(
      await runChecks(
        [
          { path: 'a', kind: 'file_exists' },
          { kind: 'manual', text: 'Look' },
        ],
        subject,
      ),
    ).toMatchObject([
      { kind: 'file', path: 'a', sha256, tree: subject.tree, passed: true },
      { path: 'b', passed: true },
    ]);
  });

  test('runs no command once a file is missing from the commit', async () => {
    const subject = await makeSubject(
      { '.gitignore': 'a' },
      { a: '', 'b/c': '' },
      { outputs: [output('a'), output('b')] },
    );
    expect(await runChecks([passes('true')], subject)).toMatchObject([
      { path: 'a', sha256: null, passed: false },
      { path: 'b', passed: false },
    ]);
  });

  test("gives each command the commit's files, and stops at the first that fails", async () => {
    const checks = [passes('echo spoilt > a'), passes('cat a; exit 3'), passes('true')];
    expect(await runChecks(checks, await makeSubject({ a: 'clean' }))).toMatchObject([
      { exitCode: 0, passed: true },
      { exitCode: 3, passed: false, output: expect.stringContaining('clean') },
    ]);
  });

  test('fails a command that runs out of time', async () => {
    const [item] = await runChecks([passes('sleep 60')], await makeSubject({}, {}, { timeoutMs: 20 }));
    expect(item).toMatchObject({ passed: false, problem: expect.stringContaining('`sleep 60` ran out of time.') });
  });

  test.each([
    ['ran out of time just short of its limit', { ended: 'timeout', durationMs: 59_999 }, 1],
    ['failed by itself after the host had slept past its limit', { ended: 'exited', durationMs: 90_000 }, 2],
  ])('goes by how a crowded command ended, and not by its duration: it %s', async (_, end, expected) => {
    let runs = 0;
    const inTurn = async (_command, _company, run) => {
      runs++;
      return { result: { ...(await run()), ...end }, wasCrowded: true };
    };
    await runChecks([passes('false')], await makeSubject({}, {}, { inTurn, change: {} }));
    expect(runs).toBe(expected);
  });

  test('runs a failed command once more only if asked', async () => {
    expect(await runChecks([passes(FAILS_ONCE)], await makeSubject({}))).toMatchObject([{ passed: false }]);
    expect(
      await runChecks([passes(FAILS_ONCE), passes('false')], await makeSubject({}, {}, { retryOnce: true })),
    ).toMatchObject([{ passed: true, flaky: true }, { passed: false }]);
  });

  test('rejects when aborted during a command', async () => {
    const controller = new AbortController();
    const subject = await makeSubject({}, {}, { signal: controller.signal });
    const { supervisor } = subject;
    subject.supervisor = {
      run: (spec) => supervisor.run({ ...spec, onLine: () => controller.abort(new Error('stop')) }),
    };
    await expect(runChecks([passes('echo started; sleep 60')], subject)).rejects.toThrow('stop');
  });
});

test('takeBaseline runs every check, whichever fail', async () => {
  expect(await takeBaseline([passes('false'), passes(FAILS_ONCE)], await makeSubject({}))).toMatchObject({
    evidence: [{ passed: false }, { passed: true, flaky: true }],
  });
});

describe('export_matches', () => {
  const check = [{ kind: 'export_matches', name: 'add' }];
  const source = '\nexport const add = (a: Map<string, number>) => a.size';
  const add = (signature) => ({ name: 'add', signature });

  test('recovers from a time-out and an abort, and judges every output that declares the name', async () => {
    const outputs = [output('a.ts', add('add(m: Map<string, number>): number')), output('b.ts', add('add(): number'))];
    const subject = await makeSubject({}, { 'a.ts': source, 'b.ts': source }, { outputs });
    expect((await runChecks(check, { ...subject, timeoutMs: 1 })).at(-1).problem).toContain('ran out of time');

    const controller = new AbortController();
    const checkout = (commit) =>
      subject.checkout(commit).finally(() => setImmediate(() => controller.abort(new Error('stop'))));
    await expect(runChecks(check, { ...subject, checkout, signal: controller.signal })).rejects.toThrow('stop');

    expect((await runChecks(check, subject)).slice(2)).toMatchObject([
      { kind: 'export', path: 'a.ts', line: 2, found: 'add: (a: Map<string, number>) => number', passed: true },
      { path: 'b.ts', passed: false },
    ]);
  });

  test('looks in every output for a name that none declares', async () => {
    const subject = await makeSubject(
      {},
      { 'a.md': 'add', 'b.py': 'add = 1' },
      { outputs: [output('a.md'), output('b.py')] },
    );
    expect((await runChecks(check, subject)).slice(2)).toMatchObject([{ path: 'b.py', passed: true }]);
    expect(await runChecks(check, { ...subject, outputs: [] })).toMatchObject([{ passed: false }]);
  });
});

describe('reproduces', () => {
  const check = (command = 'sh test/bug.sh') => [{ kind: 'reproduces', command }];
  const fix = (script, overrides = {}) =>
    makeSubject({ app: 'broken' }, { app: 'fixed', 'test/bug.sh': script }, overrides);

  test('fails on the base with only the tests added, then passes', async () => {
    const subject = await fix('cat app; grep -q fixed app');
    const evidence = await runChecks(check(), subject);
    expect(evidence).toMatchObject([
      { on: 'base', exitCode: 1, output: expect.stringContaining('broken'), passed: true },
      { exitCode: 0, tree: subject.tree, passed: true },
    ]);
    expect(await subject.repository.listFiles(evidence[0].tree)).toEqual(['app', 'test/bug.sh']);
  });

  test.each([
    ['true', 'already passes', {}],
    ['grep -q fixed app || ./absent', 'not found', {}],
    ['grep -q fixed app || sleep 60', 'ran out of time', { timeoutMs: 50 }],
  ])('is not shown by %s', async (script, why, overrides) => {
    const [before] = await runChecks(check(), await fix(script, overrides));
    expect(before).toMatchObject({ on: 'base', passed: false, problem: expect.stringContaining(why) });
  });

  test('is not shown by a base that cannot be built', async () => {
    const subject = await fix('true');
    const checkout = (commit) =>
      commit === subject.commit ? subject.checkout(commit) : Promise.reject(new TroupeError('build', 'No build'));
    expect(await runChecks(check(), { ...subject, checkout })).toMatchObject([
      { passed: false, output: 'No build' },
      { passed: true },
    ]);
  });

  test('only has to pass where there is no base', async () => {
    expect(await runChecks(check(), await fix('true', { base: undefined }))).toMatchObject([{ passed: true }]);
  });

  test('takes tests by convention or by the command, but not the repair itself', () => {
    const edits = (paths) => paths.map((path) => ({ path, oldMode: '100644', newMode: '100644' }));
    const tests = [
      'a.test.ts',
      'p/a_test.go',
      'test_a.py',
      'conftest.py',
      'src/__tests__/a.js',
      'ATest.java',
      'my repro.js',
    ];
    expect(testFilesOf(edits([...tests, 'src/latest.ts', 'contest/a.py']), 'node "./my repro.js"')).toEqual(tests);
    expect(testFilesOf(edits(['src/cli.js']), 'node src/cli.js --help')).toEqual([]);
  });
});

test.for(checkNames.filter((kind) => kind !== 'manual'))('%s has a file that runs it', async (kind) => {
  expect((await loadCheck(kind)).run).toBeTypeOf('function');
});
