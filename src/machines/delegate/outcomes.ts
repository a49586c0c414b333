// What a round, a reproduction and a check each do to the progress.

import { clip } from '../../common/caps.js';
import type { ReportedResult } from '../../contract/result-leaf.js';
import { contradictions } from '../contradictions.js';
import { type Dispatch, mayEdit, type Phase, type Settlement } from './move.js';
import { type Progress, REPRODUCTION, type Report, standing, withGap, withoutGap } from './progress.js';

export type Outcome = ReportedResult | { failure: string };

export interface Ran {
  exitCode: number | null;
  output: string;
}

const MOST_CLAIMS = 30;

export function leafId(round: number, phase: Phase, { name }: Dispatch): string {
  return `${round}-${phase}-${name}`;
}

/** `outcomes` are in the order of the round's dispatches. */
export function afterRound({ pending, ...before }: Progress, outcomes: readonly Outcome[]): Progress {
  if (!pending) return before;
  const { plan, phase, dispatches } = pending;
  const earlier = before.reports.map((report) => (mayEdit(phase) ? { ...report, claims: [] } : report));
  let progress: Progress = { ...before, reports: earlier };
  const unfinished = new Set<string>();
  for (const [index, dispatch] of dispatches.entries()) {
    const outcome = outcomes[index] ?? { failure: 'It was stopped.' };
    const id = leafId(progress.rounds, phase, dispatch);
    const report = { id, phase, plan, index, target: dispatch.targets[0], ...gistOf(outcome, phase) };
    progress = { ...progress, reports: [...progress.reports, report] };
    const gap = progress.gaps.find(({ name }) => name === dispatch.gap);
    // Work in another phase only fetches what the gap lacks.
    if (gap && gap.work?.phase !== phase) continue;
    if (report.status === 'DONE') {
      if (gap && !unfinished.has(gap.name)) progress = withoutGap(progress, gap.name);
      continue;
    }
    const name = dispatch.gap ?? dispatch.name;
    const remaining = 'status' in outcome && outcome.status === 'PARTIAL' ? outcome.remaining : [];
    const why = `${id} is ${report.status}: ${[report.summary, ...remaining].filter(Boolean).join('; ')}`;
    const work = { phase, dispatch, remaining: remaining.length > 0 ? remaining : undefined };
    // Another dispatch for the same gap may have closed it just now, and its count must survive that.
    const tries = before.gaps.find((each) => each.name === name)?.tries ?? 0;
    progress = { ...progress, gaps: [...withoutGap(progress, name).gaps, { name, why: clip(why, 1500), work, tries }] };
    unfinished.add(name);
  }
  return withConflict(progress);
}

export function afterReproduction(progress: Progress, command: string, ran: Ran): Progress {
  if (ran.exitCode !== 0 && hasVerdict(ran))
    return { ...withoutGap(progress, REPRODUCTION), reproduction: { command, state: 'failed' } };
  const why = `\`${command}\` ${ran.exitCode === 0 ? 'passes before any change' : couldNotRun(ran)}, so it reproduces nothing.`;
  return { ...withGap(progress, { name: REPRODUCTION, why }), reproduction: { command, state: 'refused' } };
}

export function afterSettling(progress: Progress, { check, if_passes, if_fails }: Settlement, ran: Ran): Progress {
  const gap = conflictBetween(progress, if_passes, if_fails);
  const sides = gap?.sides ?? [[if_passes], [if_fails]];
  const name = gap?.name ?? conflictName(sides);
  if (!hasVerdict(ran))
    return withGap(progress, {
      name,
      sides,
      why: `The check \`${check}\` ${couldNotRun(ran)}, so it settles nothing.`,
    });
  const [upheld, wrong] = ran.exitCode === 0 ? [if_passes, if_fails] : [if_fails, if_passes];
  const refuted = sides.find((side) => side.includes(wrong))?.filter((id) => id !== upheld) ?? [];
  return withConflict({
    ...withoutGap(progress, name),
    reports: progress.reports.map((report) =>
      refuted.includes(report.id) ? { ...report, status: 'REFUTED' } : report,
    ),
    settled: [...progress.settled, { check, exitCode: ran.exitCode, output: ran.output.slice(-500), upheld, refuted }],
  });
}

export function conflictBetween({ gaps }: Progress, a: string, b: string): Progress['gaps'][number] | undefined {
  return gaps.find(({ sides = [] }) => {
    const [ofA, ofB] = [a, b].map((id) => sides.findIndex((side) => side.includes(id)));
    return ofA !== -1 && ofB !== -1 && ofA !== ofB;
  });
}

function gistOf(outcome: Outcome, phase: Phase): Pick<Report, 'status' | 'summary' | 'claims'> {
  if ('failure' in outcome) return { status: 'FAILED', summary: clip(outcome.failure, 600), claims: [] };
  const { status, summary, result, assumptions } = outcome;
  const stated = [result, assumptions].flat().filter((each) => typeof each === 'string' && each.length <= 300);
  return {
    status,
    summary: clip(summary, 600),
    claims: mayEdit(phase) ? [] : stated.slice(0, MOST_CLAIMS).map(String),
  };
}

/** Opens the first conflict there is. Reports on different targets may rightly differ. */
function withConflict(progress: Progress): Progress {
  if (progress.gaps.some(({ sides }) => sides)) return progress;
  const reports = standing(progress);
  const [found] = [...new Set(reports.map(({ target }) => target))].flatMap((target) =>
    contradictions(
      reports.flatMap(({ id, claims, ...report }) =>
        report.target === target ? claims.map((text) => ({ by: id, text })) : [],
      ),
    ),
  );
  if (!found) return progress;
  const sides = found.sides.map(({ by }) => by);
  const why = found.sides.map(({ by, text }) => `${by.join(', ')}: "${text}"`).join(' against ');
  return withGap(progress, { name: conflictName(sides), why, sides });
}

function conflictName(sides: string[][]): string {
  return `conflict of ${sides.map(([first]) => first).join(' and ')}`;
}

/** A shell exits with 126 or 127 when it cannot start the command. */
function hasVerdict(ran: Ran): ran is Ran & { exitCode: number } {
  return ran.exitCode !== null && ran.exitCode !== 126 && ran.exitCode !== 127;
}

function couldNotRun({ output }: Ran): string {
  return `could not be run to its end (${clip(output.trim().slice(-200))})`;
}
