import { capList, nameSome } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import type { CheckOf } from '../../contract/model.js';
import {
  type CommandEvidence,
  commandEvidence,
  expectSuccess,
  interruption,
  type Ran,
  runCommand,
  unlessRewritten,
  withSecondTry,
} from '../command.js';
import type { Evidence } from '../evidence.js';
import { baselineOf, shrunkenSuites, splitFailures } from '../junit/baseline.js';
import { type Report, readReport, removeReport } from '../junit/report.js';
import type { Baseline, Subject } from '../subject.js';

type ReportedRun = { result: Ran } & ({ report: Report } | { problem: string });

export async function run(check: CheckOf<'test_passes'>, subject: Subject): Promise<Evidence[]> {
  const { command, junit } = check;
  const attempt = async (subject: Subject): Promise<CommandEvidence> => {
    if (!junit) return expectSuccess(command, subject);
    const reported = await runReported(command, junit, subject);
    return unlessRewritten(judge(command, reported, subject), reported.result, subject, junit);
  };
  return [await withSecondTry(subject, attempt)];
}

/** On the base, any readable report passes. A red run is repeated, so that tests which fail only at times are known. */
export async function recordBase(
  command: string,
  junit: string,
  subject: Subject,
): Promise<{ item: Evidence; baseline: Baseline }> {
  const first = await runReported(command, junit, subject);
  const isGreen = 'report' in first && first.report.failures.length === 0;
  const runs = isGreen ? [first] : [first, await runReported(command, junit, subject)];
  const readable = runs.filter((run) => 'report' in run);
  const [shown] = readable;
  if (!shown) return { item: judge(command, first, subject), baseline: {} };

  const reports = readable.map(({ report }) => report);
  const baseline = baselineOf(command, reports);
  const item = withKnown(commandEvidence(command, shown.result, subject.tree, undefined), baseline[command] ?? []);
  const isFlaky = runs.length > 1 && reports.some(({ failures }) => failures.length === 0);
  return { item: isFlaky ? { ...item, flaky: true } : item, baseline };
}

async function runReported(command: string, junit: string, subject: Subject): Promise<ReportedRun> {
  const checkout = await subject.checkout(subject.commit);
  await removeReport(checkout.dir, junit);
  const result = await runCommand(command, checkout, subject);
  const problem = interruption(command, result);
  if (problem) return { result, problem };
  const ending = `\`${command}\` exited with ${result.exitCode}`;
  try {
    const report = await readReport(checkout.dir, junit);
    if (result.exitCode === 0 || report.failures.length > 0) return { result, report };
    return { result, problem: `${ending}, though no test in ${junit} failed.` };
  } catch (error) {
    return { result, problem: `${ending}, and ${messageOf(error)}` };
  }
}

function judge(command: string, run: ReportedRun, { baseline = {}, tree }: Subject): CommandEvidence {
  if ('problem' in run) return commandEvidence(command, run.result, tree, run.problem);
  const { known, fresh } = splitFailures(command, run.report, baseline);
  // Known failures excuse the exit code, which is also how a runner tells of a crash.
  const shrunken = known.length > 0 ? shrunkenSuites(command, run.report, baseline) : [];
  let problem: string | undefined;
  if (fresh.length > 0) problem = `\`${command}\` has failing tests: ${nameSome(fresh)}.`;
  else if (shrunken.length > 0) {
    problem = `\`${command}\` ran fewer tests than on the base, so a suite crashed or lost tests: ${nameSome(shrunken)}.`;
  }
  return withKnown(commandEvidence(command, run.result, tree, problem), known);
}

function withKnown(item: CommandEvidence, known: readonly string[]): CommandEvidence {
  return known.length > 0 ? { ...item, knownFailures: capList(known, 20) } : item;
}
