import type { Baseline } from '../subject.js';
import type { Report } from './report.js';

/** A test that failed in any of the runs is known, and a suite is expected to run as many tests as in its worst. */
export function baselineOf(command: string, reports: readonly Report[]): Baseline {
  const failures = reports.map((report) => report.failures).reduce((all, next) => all.concat(subtract(next, all)));
  const suites = [...(reports[0]?.suites.keys() ?? [])].map(
    (suite) => `${Math.min(...reports.map((report) => report.suites.get(suite) ?? 0))} ${suite}`,
  );
  return failures.length > 0 ? { [command]: failures, [suitesKey(command)]: suites } : { [command]: [] };
}

export function splitFailures(
  command: string,
  report: Report,
  baseline: Baseline,
): { known: string[]; fresh: string[] } {
  const fresh = subtract(report.failures, baseline[command] ?? []);
  return { known: subtract(report.failures, fresh), fresh };
}

/** Suites that ran fewer tests than on the base. Those that are gone are taken as renamed if new ones make up for them. */
export function shrunkenSuites(command: string, { suites }: Report, baseline: Baseline): string[] {
  const entries = baseline[suitesKey(command)] ?? [];
  const before = new Map(entries.map((entry) => [entry.slice(entry.indexOf(' ') + 1), Number.parseInt(entry, 10)]));
  const isRenamed = testsOnlyIn(suites, before) >= testsOnlyIn(before, suites);
  return [...before]
    .filter(([suite, count]) => (suites.get(suite) ?? (isRenamed ? count : 0)) < count)
    .map(([suite, count]) => `${suite} (${suites.get(suite) ?? 0} of ${count})`);
}

function suitesKey(command: string): string {
  return `suites:${command}`;
}

function testsOnlyIn(these: ReadonlyMap<string, number>, those: ReadonlyMap<string, number>): number {
  return [...these].reduce((sum, [suite, count]) => sum + (those.has(suite) ? 0 : count), 0);
}

/** Each of `taken` cancels one equal name, so a known failure does not excuse its namesake. */
function subtract(names: readonly string[], taken: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const name of taken) left.set(name, (left.get(name) ?? 0) + 1);
  return names.filter((name) => {
    const count = left.get(name) ?? 0;
    left.set(name, count - 1);
    return count <= 0;
  });
}
