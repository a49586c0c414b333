// What must be built before the checks.
import { atTop, type Found } from './choose.js';
import { follow } from './follow.js';
import { allSteps, BUILDS, flawOf, type Step, type Survey, usesOf } from './model.js';

/** Their test commands build what they need. */
const BUILDS_ITSELF = /^(go|cargo|maven|gradle|cmake|python)$/;

const COMPILES = /^(make$|(cc|gcc|clang|g\+\+|clang\+\+) .*-o |make \S*tests?$)/;

/** What CI or a script runs before a check, or else what the project's tests are seen to import. */
export function buildFor(taken: readonly Found[], survey: Survey): string | undefined {
  const builds = taken.flatMap(({ step, after }): Pick<Step, 'dir' | 'command'>[] => {
    const tests = usesOf(step).filter(({ purpose }) => purpose === 'test');
    const part = (tests[0] ?? usesOf(step)[0])?.part;
    const isBuild = (each: Step): boolean =>
      (BUILDS.test(each.task ?? '') || (!part && tests.length > 0 && COMPILES.test(each.command ?? ''))) &&
      each.command !== undefined &&
      !flawOf(each) &&
      !usesOf(each).some(({ purpose }) => purpose === 'test');
    if (allSteps(step).some(({ task }) => task === 'build')) return [];
    const before = BUILDS_ITSELF.test(part?.kind ?? '') ? [] : after.filter(isBuild);
    if (before.length > 0 || !part?.build || tests.length === 0) return before;
    const own = follow(part.build, { dir: part.dir, file: part.manifest }, survey);
    return own.some((each) => flawOf(each)?.kind === 'harm') ? [] : [{ dir: part.dir, command: part.build }];
  });
  const commands = [
    ...new Set(builds.map(({ dir, command = '' }) => atTop(dir, command.replace(/^(pnpm|yarn) (?=\S+$)/, '$1 run ')))),
  ];
  const apart = commands.map((command) =>
    commands.length > 1 && command.startsWith('cd ') ? `(${command})` : command,
  );
  return apart.join(' && ') || undefined;
}
