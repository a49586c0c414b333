import { checkNames, mannerOf } from '../contract/check-kinds.js';
import type { Check } from '../contract/model.js';
import { recordBase } from './checks/test-passes.js';
import type { Evidence } from './evidence.js';
import type { Baseline, Subject } from './subject.js';

/** No command runs once something has failed, and a check that did not run yields nothing. Skips `manual`. */
export async function runChecks(checks: readonly Check[], subject: Subject): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  for (const check of inOrder(checks, subject)) {
    if ('command' in check && evidence.some(({ passed }) => !passed)) break;
    evidence.push(...(await runCheck(check, subject)));
  }
  subject.signal.throwIfAborted();
  return evidence;
}

type Taken = { evidence: Evidence[]; baseline: Baseline };

/**
 * Runs all of the project's checks on the base, whichever fail, and records the tests that are already red. `through`
 * may answer for a check without running it.
 */
export async function takeBaseline(
  checks: readonly Check[],
  subject: Subject,
  through = (_: Check, run: () => Promise<Taken>): Promise<Taken> => run(),
): Promise<Taken> {
  const evidence: Evidence[] = [];
  const baseline: Baseline = {};
  for (const check of inOrder(checks, subject)) {
    const taken = await through(check, () => runOnBase(check, subject));
    evidence.push(...taken.evidence);
    Object.assign(baseline, taken.baseline);
  }
  subject.signal.throwIfAborted();
  return { evidence, baseline };
}

/** Each kind is the file of its name in `checks/`. The build finds them by this pattern, so it names the source. */
export function loadCheck(kind: Check['kind']): Promise<{ run(check: Check, subject: Subject): Promise<Evidence[]> }> {
  return import(`./checks/${kind.replaceAll('_', '-')}.ts`);
}

async function runOnBase(check: Check, subject: Subject): Promise<Taken> {
  if (check.kind !== 'test_passes' || !check.junit)
    return { evidence: await runCheck(check, { ...subject, base: undefined, retryOnce: true }), baseline: {} };
  const { item, baseline } = await recordBase(check.command, check.junit, { ...subject, ...mannerOf(check) });
  return { evidence: [item], baseline };
}

async function runCheck(check: Check, subject: Subject): Promise<Evidence[]> {
  const { run } = await loadCheck(check.kind);
  subject.signal.throwIfAborted();
  return run(check, { ...subject, ...mannerOf(check) });
}

function inOrder(checks: readonly Check[], { outputs }: Subject): Check[] {
  const implied = outputs.map(({ file }): Check => ({ kind: 'file_exists', path: file }));
  const distinct = new Map(
    [...implied, ...checks].map((check) => [JSON.stringify(Object.entries(check).sort()), check]),
  );
  return [...distinct.values()]
    .filter((check) => check.kind !== 'manual')
    .sort((a, b) => checkNames.indexOf(a.kind) - checkNames.indexOf(b.kind));
}
