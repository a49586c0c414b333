import { clip, nameSome } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { groupBy } from '../../common/group-by.js';
import { inDollars } from '../../common/money.js';
import { printableLine } from '../../common/printable.js';
import { shellWord } from '../../common/shell-word.js';
import { tokensOf, type Usage } from '../../common/usage.js';
import type { AgentChange } from '../../machines/fallback.js';
import { disputeIn } from '../../machines/steering/question.js';
import { isUnbegun } from '../../machines/steering/standing.js';
import { commandsFor, naming, type Step } from '../../machines/steering/waits.js';
import { cautionLines } from '../../views/evidence-sections.js';
import { describeForge, forgeSteps } from '../../views/forge.js';
import { insteadOfInstall, isMap, type RunReport, type TaskReport } from '../../views/run-report.js';
import { describeAgentChange, describeClaim } from '../../views/run-view.js';
import { EXIT } from '../command.js';
import { describeCheck } from './checking.js';
import { describeGoal, goalAtHand, goalSteps } from './goal.js';
import { describeMap } from './map.js';
import { standing, table } from './table.js';

const MOST_CAUTIONS = 20;
const MOST_AGENT_CHANGES = 5;
const DELIVERIES: Step[] = [
  ['apply', 'bring the result to your branch'],
  ['pr', 'or open a pull request with it'],
];

export function exitCodeOf(report: RunReport): number {
  const { status, forge } = report;
  if (status === 'waiting' || (forge?.state === 'waiting' && !('applied' in report))) return EXIT.waiting;
  return status === 'failed' || status === 'cancelled' ? EXIT.failed : EXIT.done;
}

/** `program` is how the person would type `troupe`. */
export function describeRun(report: RunReport, program: string, isLatest = true): string {
  const { run, status, reason, branch, head, tasks, usage } = report;
  const accepted = tasks.filter(({ state }) => state === 'accepted').length;
  const where = branch ? `, on ${branch} at ${head?.slice(0, 7)}` : '';
  const rows = tasks.flatMap((task) => [
    row(task, '', status),
    ...(task.leaves ?? []).map((leaf) => row(leaf, '- ', status)),
  ]);
  const goal = goalAtHand(report);
  const work = [
    report.answer ?? '',
    `Run ${run} ${standing(status)}: ${accepted} of ${counted(tasks.length, 'task')} accepted${where}.${reason ? `\n${reason}` : ''}`,
    table(rows, '  '),
    remarks(report).map(printableLine).join('\n'),
    describeCautions(tasks),
    'applied' in report && report.applied ? 'The result is on your branch.' : '',
  ];
  const parts = [
    ...(goal && !goal.amends ? [] : isMap(report) ? [...describeMap(report), describeCautions(tasks)] : work),
    describeAgentChanges(report),
    goal && describeGoal(report, goal),
    describeForge(report),
    report.spending.length > 0 ? `Spent: ${describeUsage(usage)}.` : '',
    table(
      (goal ? goalSteps(report, goal) : nextSteps(report)).map(([command, purpose]) => [
        `${program} ${isLatest ? command : naming(run, command)}`,
        `# ${purpose}`,
      ]),
      '  ',
      Number.POSITIVE_INFINITY,
    ),
  ];
  return parts.filter(Boolean).join('\n\n');
}

export function describeUsage(usage: Usage): string {
  return `${counted(tokensOf(usage), 'token')}, ${usage.usd === null ? 'cost unknown' : inDollars(usage.usd)}`;
}

function row(task: TaskReport, mark: string, status: RunReport['status']): string[] {
  const { id, owner, state, attempts, commit, reason, untested, evidence, cautions, agent, agentChanges } = task;
  const isFlaky = evidence.some((item) => item.kind === 'command' && item.flaky);
  const notes = [
    state === 'accepted' && commit?.slice(0, 7),
    agentChanges && agent && `by ${agent}`,
    attempts > 1 && `${attempts} attempts`,
    task.stalls && counted(task.stalls.length, 'stall'),
    untested && 'untested',
    isFlaky && 'a check was flaky',
    cautions.length > 0 && counted(cautions.length, 'caution'),
  ];
  const remark = [notes.filter(Boolean).join(', '), reason].filter(Boolean).join('. ');
  const shown = status === 'interrupted' && state === 'running' ? 'interrupted' : state;
  return [mark + id, owner, shown, clip(remark, 700)];
}

function describeCautions(tasks: readonly TaskReport[]): string {
  const all = tasks.flatMap(({ id, cautions }) =>
    cautions.map((caution) => {
      const [seen, answer] = cautionLines(caution).map(printableLine);
      return `Caution for ${printableLine(id)} (${caution.kind}): ${seen}\n  ${answer}`;
    }),
  );
  const more = all.length - MOST_CAUTIONS;
  return [...all.slice(0, MOST_CAUTIONS), ...(more > 0 ? [`And ${more} more, which \`evidence\` shows.`] : [])].join(
    '\n',
  );
}

/** The latest of each task. One pause moves many tasks, which share a line. */
function describeAgentChanges({ tasks, agentChanges = [] }: RunReport): string {
  const ofTasks = tasks
    .flatMap((task) => [task, ...(task.leaves ?? [])])
    .flatMap(({ id, agentChanges = [] }) => latestByRole(agentChanges).map((change) => ({ id, change })));
  const lines = [
    ...latestByRole(agentChanges).map((change) => describeAgentChange(change)),
    ...[...groupBy(ofTasks, ({ change }) => describeAgentChange(change)).values()].flatMap((some) =>
      some[0] ? describeAgentChange(some[0].change, nameSome(some.map(({ id }) => id))) : [],
    ),
  ];
  const more = lines.length - MOST_AGENT_CHANGES;
  const shown = lines.slice(0, MOST_AGENT_CHANGES).map((line) => clip(printableLine(line), 700));
  return [...shown, ...(more > 0 ? [`And ${more} more, which \`evidence\` shows.`] : [])].join('\n');
}

function latestByRole(changes: AgentChange[]): AgentChange[] {
  return [...new Map(changes.map((change) => [change.role, change])).values()];
}

function remarks(report: RunReport): string[] {
  const { tasks, claims, suspects, overdue, status, answer } = report;
  const hasStrayed = ({ state, evidence }: TaskReport): boolean =>
    state === 'failed' && evidence.some(({ kind, passed }) => kind === 'boundary' && !passed);
  return [
    ...(report.checking ?? []).map((check) => describeCheck(check, Date.now())),
    ...passedAlone(report).map(
      (command) => `\`${command}\` failed beside another check and passed alone. Give it \`exclusive: true\`.`,
    ),
    ...tasks.flatMap(({ id, remaining = [] }) => remaining.map((item) => `Unfinished in ${id}: ${item}`)),
    ...tasks.flatMap(({ id, saved, state }) =>
      saved && (state === 'failed' || state === 'blocked' || state === 'cancelled')
        ? `The files of ${id} are kept at ${saved}.`
        : [],
    ),
    ...tasks
      .flatMap((task) => [task, ...(task.leaves ?? [])])
      .flatMap(({ id, holder, waitsFor }) =>
        holder && waitsFor !== 'handback'
          ? `${holder.who} still holds ${id}, in ${holder.folder}. What was changed there is nowhere else.`
          : [],
      ),
    ...(answer === undefined && tasks.some(hasStrayed)
      ? ['A task may change its `outputs` and `allowed_paths`, less what is forbidden or protected.']
      : []),
    ...insteadOfInstall(report),
    ...claims.map((claim) => `${claim.owner} ${describeClaim(claim)}.`),
    ...suspects.map(
      ({ clause, tasks }) => `${tasks.join(', ')} all failed on ${clause}, so the contract is the suspect.`,
    ),
    ...(overdue && status !== 'accepted' ? [`Overdue: ${overdue.join(', ')}.`] : []),
  ];
}

function passedAlone({ tasks, checks }: RunReport): string[] {
  const evidence = [...tasks, ...Object.values(checks)].flatMap((each) => each.evidence);
  return [...new Set(evidence.flatMap((item) => (item.kind === 'command' && item.alone ? clip(item.command) : [])))];
}

function nextSteps(report: RunReport): Step[] {
  const { status, waitsFor, branch, run } = report;
  if ('applied' in report && report.applied) return [];
  if (waitsFor === 'amendment') {
    const amend: Step[] = report.answer === undefined ? [['amend FILE', 'go on with an edit of the contract']] : [];
    return [['retry', 'start what is unfinished afresh, from its files'], ...amend];
  }
  if (isMap(report) && status !== 'interrupted' && !report.tasks.some(({ state }) => state === 'waiting'))
    return stepsForMap(report);
  if (status === 'accepted' && report.forge) return forgeSteps(report);
  if (status === 'accepted') return [['evidence', 'see what was checked'], ...(branch ? DELIVERIES : [])];
  if (status === 'interrupted' || waitsFor === 'branch') return [[`resume ${run}`, 'go on']];
  const goOn: Step = [`resume ${run}`, 'once it is mended: check again, and go on with this plan'];
  if (waitsFor === 'baseline') return [goOn, ['evidence', 'see their output'], ...commandsFor('run', report, run)];
  if (status === 'failed' && isUnbegun(report.tasks)) return [goOn];
  if (report.answer !== undefined && report.tasks[0]?.state === 'blocked')
    return [['retry', 'give its gap two more tries']];
  const steps = report.tasks.flatMap((task) =>
    [task, ...(task.leaves ?? [])].flatMap((each) => stepsFor(each, each === task)),
  );
  // A run keeps the contract as it was, so `retry` does not see an edit to the file.
  const hasFailed = report.tasks.some(({ state }) => state === 'failed') && report.answer === undefined;
  const amend: Step[] = hasFailed
    ? [['amend FILE', "if the contract or an agent's settings were at fault: go on with your edit"]]
    : [];
  return [...[...new Map(steps)].slice(0, 12), ...amend];
}

function stepsForMap(report: RunReport): Step[] {
  const { status, run, tasks } = report;
  if (status === 'waiting') return commandsFor('run', report, run);
  if (status === 'running') return [[`status ${run}`, 'see what is new']];
  return tasks.every(({ state }) => state === 'accepted')
    ? []
    : [[`retry --run ${run}`, 'do the items that are missing']];
}

function stepsFor({ id, state, ...wait }: TaskReport, mayRetry: boolean): Step[] {
  const task = id.startsWith('-') ? `-- ${shellWord(id)}` : shellWord(id);
  if (wait.holder && mayRetry) return commandsFor('task', { waitsFor: 'handback' }, id);
  if (state === 'failed' && mayRetry)
    return [
      [`logs ${task}`, 'see its output'],
      [`retry ${task}`, 'try again; add --from REF for a fix of your own'],
    ];
  if (state === 'cancelled' && mayRetry) return [['retry', 'take up what was cancelled']];
  const dispute = state === 'waiting' ? disputeIn(wait.reason ?? '') : undefined;
  if (dispute) return commandsFor('member', { waitsFor: 'approval' }, dispute);
  return state === 'waiting' || wait.waitsFor === 'provider' || wait.waitsFor === 'day'
    ? commandsFor('task', wait, id)
    : [];
}
