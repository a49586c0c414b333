import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { expect, onTestFinished, test, vi } from 'vitest';
import { printFailure } from '../../src/cli/print/failure.js';
import { TroupeError } from '../../src/common/errors.js';

const rows = [...readFileSync('docs/errors.md', 'utf8').matchAll(/^\| `([a-z-]+)` .*\| ([^|]+?) +\|$/gm)];
const sources = globSync('src/**/*.ts').map((file) => ({ file, text: readFileSync(file, 'utf8') }));

const WAYS_TO_GIVE_A_CODE = [
  /new (?:Troupe|Forge)Error\(\s*'([^']+)'/g,
  /extends TroupeError[\s\S]*?super\(\s*'([^']+)'/g,
  /(?:throw|return) stop\(\s*'([^']+)'/g,
  /error: \{ code: '([^']+)'/g,
  /codeOf\(error\) \?\? '([a-z]+)'/g,
  /instanceof Interrupted \? '([a-z]+)'/g,
];

test('the manual lists each error code once, and none that is gone', () => {
  const codes = sources.flatMap(({ text }) =>
    WAYS_TO_GIVE_A_CODE.flatMap((way) => [...text.matchAll(way)].map(([, code]) => code)),
  );
  expect(rows.map(([, code]) => code).sort()).toEqual([...new Set(codes)].sort());
});

test('no code is given in a way that the list above cannot see', () => {
  const indirect = sources.filter(({ text }) => /new TroupeError\(\s*[^'\s]/.test(text));
  // The first's codes are those that it gives to `stop`. The others pass on one that a job threw.
  expect(indirect.map(({ file }) => file)).toEqual([
    'src/jobs/planning/cut-map.ts',
    'src/team/forge/calls.ts',
    'src/team/forge/follow.ts',
  ]);
});

test('each code ends a command as the manual says', () => {
  const silenced = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => silenced.mockRestore());
  const plain = rows.filter(([, , exit]) => /^\d$/.test(exit));
  expect(rows.length - plain.length).toBe(3);
  for (const [, code, exit] of plain)
    expect([code, printFailure(new TroupeError(code, ''), false)]).toEqual([code, Number(exit)]);
});
