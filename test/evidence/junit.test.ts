import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../src/common/package-path.js';
import { runChecks, takeBaseline } from '../../src/evidence/checks.js';
import { needs, succeeds } from '../support/needs.js';
import { git } from '../support/repository.js';
import { commitEdits, makeSubject } from './fixture.js';

/** Takes the baseline on `files`. `after` checks one set of edits to them. */
async function project(command, files) {
  const checks = [{ kind: 'test_passes', command, junit: 'report.xml' }];
  const subject = await makeSubject({ '.gitignore': '__pycache__\nnode_modules\n', ...files });
  const { evidence, baseline } = await takeBaseline(checks, subject);
  async function after(edits) {
    const { dir } = await subject.checkout(subject.commit);
    git(dir, 'clean', '-fdxq');
    const [item] = await runChecks(checks, { ...subject, commit: commitEdits(dir, edits), baseline });
    return item;
  }
  return { onBase: evidence[0], after };
}

const failed = (why) => ({ passed: false, problem: expect.stringContaining(why) });
const report = (cases) => `<testsuites><testsuite name="s">${cases}</testsuite></testsuites>`;
const green = (name) => `<testcase name="${name}"/>`;
const red = (name) => `<testcase name="${name}"><failure/></testcase>`;
const writes = (xml, code) => ({ 'run.sh': `echo '${xml}' > report.xml; exit ${code}` });

describe('a report', () => {
  test('does not pass if it is stale, malformed, empty or at odds with the exit code', async () => {
    const { onBase, after } = await project('sh run.sh', writes(report(green('a')), 0));
    expect(onBase.passed).toBe(true);
    expect(await after({ 'run.sh': 'true', 'report.xml': report(green('a')) })).toMatchObject(
      failed('was not written'),
    );
    expect(await after(writes(report(green('a')).slice(0, -5), 0))).toMatchObject(failed('not well-formed'));
    expect(await after(writes(report('<testcase name="a"><skipped/></testcase>'), 0))).toMatchObject(
      failed('no test that ran'),
    );
    expect(await after(writes(report(green('a')), 1))).toMatchObject(failed('though no test'));
    expect(await after(writes(report(red('a &amp; b')), 0))).toMatchObject(failed('s > a & b'));
  });

  test('that is missing on the base fails there', async () => {
    expect((await project('true', {})).onBase).toMatchObject(failed('was not written'));
  });

  test('excuses tests that failed in either run on the base, but not their namesakes', async () => {
    const script = `if test -e "$STATE/ran"; then ${writes(report(red('a') + green('a') + red('b')), 1)['run.sh']}; fi
      touch "$STATE/ran"; ${writes(report(red('a') + green('a') + green('b')), 1)['run.sh']}`;
    const { onBase, after } = await project('sh run.sh', { 'run.sh': script });
    expect(onBase).toMatchObject({ passed: true, knownFailures: ['s > a', 's > b'] });
    expect(await after({})).toMatchObject({ passed: true, exitCode: 1, knownFailures: ['s > a', 's > b'] });
    expect(await after(writes(report(red('a') + red('a') + green('b')), 1))).toMatchObject(failed('s > a'));
    expect(await after(writes(report(red('a')), 1))).toMatchObject(failed('s (1 of 3)'));
    expect(await after(writes(report(green('a')), 0))).toMatchObject({ passed: true });
  });
});

describe('a report of Vitest 1.6 or 2.0, which count whole milliseconds', () => {
  const file = (name, time, tests) =>
    `<testsuite name="${name}" tests="${tests.length}" failures="0" errors="0" time="${time}">${tests
      .map((took, i) => `<testcase classname="${name}" name="t${i}" time="${took}"></testcase>`)
      .join('')}</testsuite>`;
  const run = (...files) => writes(`<testsuites name="vitest tests" time="0.483">${files.join('')}</testsuites>`, 0);
  const quick = file('a.test.js', 0.002, [0.001, 0, 0]);

  test('passes with quick tests, and with quick files as under --no-isolate', async () => {
    const { onBase, after } = await project('sh run.sh', run(quick));
    expect(onBase.passed).toBe(true);
    expect(onBase.knownFailures).toBeUndefined();
    expect(await after(run(quick, file('b.test.js', 0.002, [0, 0])))).toMatchObject({ passed: true });
    expect(await after(run(file('b.test.js', 0.001, [0]), file('c.test.js', 0, [0])))).toMatchObject({ passed: true });
  });

  test('fails with the file of a killed worker, though these versions then exit with 0', async () => {
    const { after } = await project('sh run.sh', run(quick));
    expect(await after(run(quick, file('b.test.js', 0, [0, 0])))).toMatchObject(failed('b.test.js > t0'));
  });
});

describe('real runners', () => {
  const suite = (head, body) =>
    `${head}\ntest('old', () => { throw new Error('red') });\ntest('good', async () => { ${body} });`;

  test('node --test', async () => {
    const file = (body) => ({ 'a.test.mjs': suite("import test from 'node:test'", body) });
    const { after } = await project(
      'node --test --test-reporter=junit --test-reporter-destination=report.xml',
      file(''),
    );
    expect(await after(file('1'))).toMatchObject({ passed: true, knownFailures: ['test > old'] });
    expect(await after(file('throw 1'))).toMatchObject(failed('test > good'));
    expect(await after(file('await new Promise(setImmediate); process.exit(1)'))).toMatchObject({ passed: false });
  });

  test('vitest', async () => {
    const file = (body) => ({ 'a.test.js': suite('', body) });
    const vitest = packagePath('node_modules/vitest/vitest.mjs');
    const { onBase, after } = await project(
      `node "${vitest}" run --globals --reporter=junit --outputFile=report.xml`,
      file(''),
    );
    expect(onBase).toMatchObject({ passed: true, knownFailures: ['a.test.js > old'] });
    expect(await after(file('syntax error'))).toMatchObject(failed('a.test.js'));
    const crash = { 'b.test.js': "test('new', () => process.kill(process.pid, 'SIGKILL'))" };
    expect(await after(crash)).toMatchObject({ ...failed('b.test.js > new'), knownFailures: ['a.test.js > old'] });
  });

  test('pytest', async (context) => {
    needs('pytest', succeeds('python3', '-c', 'import pytest'), context);
    const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
    const file = (body) => ({ 'test_a.py': `def test_old(): assert False\ndef test_good(): ${body}\n` });
    const { after } = await project(
      `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "${python}" -m pytest -p no:cacheprovider --junitxml=report.xml`,
      file('pass'),
    );
    expect(await after(file('assert 1'))).toMatchObject({
      passed: true,
      knownFailures: ['pytest > test_a > test_old'],
    });
    expect(await after(file('raise KeyboardInterrupt'))).toMatchObject(failed('fewer tests'));
  });
});
