// A pull request's text, for a reviewer. It depends on the run alone, so it is edited only when that has changed.

import { clip, LONGEST } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { withStops } from '../../common/sentences.js';
import { paragraphs, quoted } from '../../contract/manifest/markup.js';
import { inert, inertCode, inertLine, inertTitle } from '../../forge/text/inert.js';
import type { Proposal } from '../../machines/goal/protocol.js';
import type { Aim } from '../../machines/plan.js';
import type { RunReport, TaskReport } from '../run-report.js';
import { describeClaim } from '../run-view.js';
import { cautionText, foldedEvidence } from './evidence.js';
import { fitted, LONGEST_POST, shortened } from './room.js';
import { fillTemplate, type Parts } from './template.js';

type Described = Pick<Proposal['tasks'][number], 'id' | 'description' | 'paths'> & { isFeedback?: boolean };

export interface PullFacts extends Partial<Pick<Aim, 'goal' | 'answers' | 'changes'>> {
  /** The first plan's. */
  proposal?: Proposal;
  /** Those of the plan in force. The default is the proposal's. */
  tasks?: Described[];
  /** What the plans of amendments assumed. */
  assumed?: string[];
  /** The CI definitions that it changes. */
  ciFiles?: string[];
  template?: string;
  /** The issue that merging it closes. */
  closes?: number;
}

export interface PullText {
  title: string;
  body: string;
}

const ROOM = { goal: 6000, said: 3000, tasks: 9000, assumptions: 4000, cautions: 7000, title: 100 };
const MOST_PATHS = 6;

export function pullText(report: RunReport, given: PullFacts = {}): PullText {
  const first = report.goal?.amends ? undefined : report.goal;
  const { goal = first?.text ?? '', proposal = first?.proposal, template = '', closes } = given;
  const { tasks = proposal?.tasks ?? [], assumed = [], ciFiles = [] } = given;
  const described = new Map(tasks.map((task) => [task.id, task]));
  const title = titleOf(soleSubject(tasks) || goal.trim() || headlineOf(report, described));
  const parts: Parts = {
    title: inertLine(title),
    goal: paragraphs(
      goal.trim() && shortened(goal, ROOM.goal, (text) => quoted(inert(text))),
      list(saidSince(given), ROOM.said),
    ),
    changes: list(
      report.tasks.map((task) => changeText(task, described.get(task.id))),
      ROOM.tasks,
    ),
    assumptions: list([...new Set([...(proposal?.intent?.ambiguities ?? []), ...assumed])].map(line), ROOM.assumptions),
    cautions: list([...ciCaution(ciFiles), ...cautionsOf(report, proposal)], ROOM.cautions),
    evidence: '-',
  };
  const room = LONGEST_POST - fillTemplate(template, parts, closes).length;
  return {
    title: inertTitle(title),
    body: fillTemplate(template, { ...parts, evidence: foldedEvidence(report, room) }, closes),
  };
}

/** A goal often says what is wrong, and a title becomes the subject of a merge, which should say what was done. */
function soleSubject(tasks: Described[]): string {
  const [only, ...others] = tasks.filter(({ isFeedback }) => !isFeedback);
  const [subject] = splitDescription(only?.description ?? '');
  return others.length === 0 && subject.length <= ROOM.title && !subject.includes('\n')
    ? subject.replace(/(?<!\.)\.$/, '')
    : '';
}

function splitDescription(description: string): [subject: string, body: string] {
  const [subject = '', ...rest] = description.trim().split(/\n\s*\n/);
  return [subject.trim(), rest.join('\n\n')];
}

/** For a run of a contract, which has no goal. */
function headlineOf({ tasks, project }: RunReport, described: Map<string, Described>): string {
  const [first, ...others] = tasks;
  if (!first) return project;
  const headline = described.get(first.id)?.description.trim().split('\n')[0] || first.id;
  return others.length > 0
    ? `${clip(headline.replace(/\.$/, ''), 70)}, and ${counted(others.length, 'more task')}`
    : headline;
}

function titleOf(text: string): string {
  const [first = ''] = text.split('\n').filter((each) => /[^\s#`*=-]/.test(each));
  const letters = [...first.slice(0, 1000).replace(/^#+ /, '').trim()];
  if (letters.length <= ROOM.title) return letters.join('') || 'Changes by Troupe';
  const start = letters.slice(0, ROOM.title - 1).join('');
  return /^(.{20,}?)\.\s/s.exec(start)?.[1] ?? `${start.replace(/\s+\S{0,20}$/, '')}…`;
}

function saidSince({ answers = [], changes = [] }: PullFacts): string[] {
  return [
    ...answers.map(({ question, answer }) => `Asked: ${line(question)} Answered: ${line(answer)}`),
    ...changes.map((change) => `Then asked for: ${line(change)}`),
  ];
}

function changeText(
  { id, state, commit }: TaskReport,
  { description = '', paths = [] }: Partial<Described> = {},
): string {
  const [subject, body] = splitDescription(description);
  const words = subject.split(/\.?(?:[\s,`]|$)/);
  const outcome = state !== 'accepted' ? ` (${state})` : commit ? '' : ' (changed nothing)';
  const first = [
    `**${inertLine(id)}**${outcome}${subject && ':'}`,
    inertLine(clip(subject, LONGEST.excerpt)),
    paths.some((path) => !words.includes(path)) && `(${pathsText(paths)})`,
  ];
  return paragraphs(first.filter(Boolean).join(' '), body && `  ${line(withStops(body))}`);
}

function pathsText(paths: string[]): string {
  const named = paths.slice(0, MOST_PATHS).map((path) => inertCode(clip(path)));
  return named.join(', ') + (paths.length > MOST_PATHS ? ` and ${paths.length - MOST_PATHS} more` : '');
}

function ciCaution(paths: string[]): string[] {
  return paths.length > 0
    ? [`**This changes CI**, which may run with the repository's secrets: ${pathsText(paths)}.`]
    : [];
}

function cautionsOf(report: RunReport, proposal: Proposal | undefined): string[] {
  const { tasks, checks, claims, status } = report;
  const naming = (some: TaskReport[], words: string): string[] => {
    const names = some.slice(0, 20).map(({ id }) => inertCode(clip(id)));
    const others = some.length > names.length ? ` and ${some.length - names.length} more` : '';
    return some.length > 0 ? [`${words}: ${names.join(', ')}${others}.`] : [];
  };
  const commands = [...tasks, ...(checks.head ? [checks.head] : [])].flatMap(({ evidence }) =>
    evidence.filter((item) => item.kind === 'command'),
  );
  // The repair of a conflict lands unchecked, and meets the project's checks only at integration.
  const hasPassedProject = checks.head?.passed && checks.base?.evidence.some(({ kind }) => kind === 'command');
  const flaky = new Set(commands.filter((item) => item.flaky).map(({ command }) => command));
  return [
    ...(status === 'failed' || status === 'cancelled'
      ? [`**The run is not accepted.** ${status === 'failed' ? line(report.reason ?? '') : 'It was cancelled.'}`]
      : []),
    ...naming(
      tasks.filter(({ state }) => state !== 'accepted'),
      'Not accepted',
    ),
    ...naming(
      tasks.filter(({ untested }) => untested && !hasPassedProject),
      'No command checked',
    ),
    ...(checks.base?.passed === false ? ["The project's checks failed before this change."] : []),
    ...tasks.flatMap(({ id, cautions }) => cautions.map((caution) => `${inertCode(id)}: ${cautionText(caution)}`)),
    ...[...flaky].map((command) => `${inertCode(clip(command))} failed once, and then passed on the same files.`),
    ...claims.filter(({ from }) => from).map((claim) => line(`${claim.owner} ${describeClaim(claim)}.`)),
    ...(proposal?.risks ?? []).map((risk) => `Risk: ${line(risk)}`),
  ];
}

function line(text: string): string {
  return inertLine(clip(text, LONGEST.finding));
}

function list(items: string[], room: number): string {
  return fitted(
    items.map((item) => `- ${item}`),
    room,
    (left) => `- and ${left} more`,
  ).join('\n');
}
