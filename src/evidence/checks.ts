import type { Check } from '../contract/model.js';
import { exportMatches } from './checks/export-matches.js';
import { fileExists } from './checks/file-exists.js';
import { reproduces } from './checks/reproduces.js';
import { recordBase, testPasses } from './checks/test-passes.js';
import type { Evidence } from './evidence.js';
import type { Baseline, Subject } from './subject.js';

type Kind = Exclude<Check['kind'], 'manual'>;
type CheckOf<K extends Kind> = Extract<Check, { kind: K }>;

/** In the order in which they run: cheap ones first. */
const registry: { [K in Kind]: (check: CheckOf<K>, subject: Subject) => Promise<Evidence[]> } = {
  file_exists: fileExists,
  export_matches: exportMatches,
  test_passes: testPasses,
  reproduces,
};

/** No command runs once something has failed, and a check that did not run yields nothing. Skips `manual`. */
export async function runChecks(checks: readonly Check[], subject: Subject): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  for (const check of inOrder(checks, subject)) {
    if ('command' in check && evidence.some(({ passed }) => !passed)) break;
    evidence.push(...(await runCheck(check.kind, check, subject)));
  }
  subject.signal.throwIfAborted();
  return evidence;
}

/** Runs all of the project's checks on the base, whichever fail, and records the tests that are already red. */
export async function takeBaseline(
  checks: readonly Check[],
  subject: Subject,
): Promise<{ evidence: Evidence[]; baseline: Baseline }> {
  const evidence: Evidence[] = [];
  const baseline: Baseline = {};
  for (const check of inOrder(checks, subject)) {
    if (check.kind === 'test_passes' && check.junit) {
      const recorded = await recordBase(check.command, check.junit, subject);
      evidence.push(recorded.item);
      Object.assign(baseline, recorded.baseline);
    } else {
      evidence.push(...(await runCheck(check.kind, check, { ...subject, base: undefined, retryOnce: true })));
    }
  }
  subject.signal.throwIfAborted();
  return { evidence, baseline };
}

function runCheck<K extends Kind>(kind: K, check: CheckOf<K>, subject: Subject): Promise<Evidence[]> {
  subject.signal.throwIfAborted();
  return registry[kind](check, subject);
}

function inOrder(checks: readonly Check[], { outputs }: Subject): CheckOf<Kind>[] {
  const implied = outputs.map(({ file }): Check => ({ kind: 'file_exists', path: file }));
  const distinct = new Map(
    [...implied, ...checks].map((check) => [JSON.stringify(Object.entries(check).sort()), check]),
  );
  const kinds = Object.keys(registry);
  return [...distinct.values()]
    .filter((check) => check.kind !== 'manual')
    .sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
}
