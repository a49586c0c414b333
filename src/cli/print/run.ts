import { clip, nameSome } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { groupBy } from '../../common/group-by.js';
import { printableLine } from '../../common/printable.js';
import { tokensOf, type Usage } from '../../common/usage.js';
import type { AgentChange } from '../../machines/fallback.js';
import { commandsFor, naming, type Step, stepsOf, waysAfter } from '../../machines/steering/waits.js';
import type { Stop } from '../../machines/steering/ways.js';
import { cautionLines } from '../../views/evidence-sections.js';
import { describeForge } from '../../views/forge.js';
import { stopOfFailure, waysOfTask } from '../../views/inbox.js';
import { insteadOfInstall, isMap, type RunReport, type TaskReport } from '../../views/run-report.js';
import { describeAgentChange, describeClaim } from '../../views/run-view.js';
import { describeUsage } from '../../views/spending.js';
import { statusOfTask } from '../../views/status.js';
import { EXIT } from '../command.js';
import { describeCheck } from './checking.js';
import { forgeSteps } from './forge.js';
import { describeGoal, goalAtHand, goalSteps } from './goal.js';
import { describeMap } from './map.js';
import { standing, table } from './table.js';

const MOST_CAUTIONS = 20;
const MOST_AGENT_CHANGES = 5;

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
    report.spending.length > 0 ? describeSpent(usage) : '',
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
  const shown = statusOfTask(task, status);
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
  const { status, waitsFor, branch, run, tasks } = report;
  const after = (stop: Stop): Step[] => stepsOf(waysAfter(stop, run));
  if ('applied' in report && report.applied && report.forge?.state !== 'waiting') return [];
  if (waitsFor === 'amendment') {
    const amend: Step[] = report.answer === undefined ? [['amend FILE', 'go on with an edit of the contract']] : [];
    return [...after('halt').slice(1), ...amend];
  }
  if (isMap(report) && status !== 'interrupted' && !tasks.some(({ state }) => state === 'waiting'))
    return stepsForMap(report);
  if (status === 'accepted' && report.forge) return forgeSteps(report);
  if (status === 'accepted') return [['evidence', 'see what was checked'], ...(branch ? after('acceptance') : [])];
  if (status === 'interrupted' || waitsFor === 'branch') return after('interruption');
  if (waitsFor === 'baseline')
    return [...after('redBase'), ['evidence', 'see their output'], ...commandsFor('run', report, run)];
  const stop = status === 'failed' ? stopOfFailure(tasks) : undefined;
  if (stop === 'redBase') return after(stop);
  if (stop === 'failedWhole') return [...after(stop), ...(report.answer === undefined ? after('amendable') : [])];
  if (report.answer !== undefined && tasks[0]?.state === 'blocked') return [['retry', 'give its gap two more tries']];
  const steps = tasks.flatMap((task) =>
    [task, ...(task.leaves ?? []).map((leaf) => ({ ...leaf, mission: task.id }))].flatMap((each) =>
      stepsOf(waysOfTask({}, { ...each, reason: each.reason ?? undefined }, each.id)),
    ),
  );
  // A run keeps the contract as it was, so `retry` does not see an edit to the file.
  const hasFailed = tasks.some(({ state }) => state === 'failed') && report.answer === undefined;
  const amend: Step[] = hasFailed
    ? [['amend FILE', "if the contract or an agent's settings were at fault: go on with your edit"]]
    : [];
  return [...[...new Map(steps)].slice(0, 12), ...amend];
}

function stepsForMap(report: RunReport): Step[] {
  const { status, run, tasks } = report;
  if (status === 'waiting') return commandsFor('run', report, run);
  if (status === 'running') return [[`status ${run}`, 'see what is new']];
  return tasks.every(({ state }) => state === 'accepted') ? [] : stepsOf(waysAfter('failedItems', run));
}

/** "0 tokens" would say that the calls were free. */
function describeSpent(usage: Usage): string {
  const isUnknown = tokensOf(usage) === 0 && usage.usd === null;
  return isUnknown ? 'No agent has reported what it spent.' : `Spent: ${describeUsage(usage)}.`;
}
