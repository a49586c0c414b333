// A run's evidence in the order and words in which the terminal and a pull request show it. The texts are raw.
import { printableLine } from '../common/printable.js';
import type { Caution } from '../evidence/caution.js';
import type { Evidence } from '../evidence/evidence.js';
import { type Steer, USER } from '../machines/step.js';
import type { RunReport, TaskReport } from './run-report.js';
import { describeAgentChange } from './run-view.js';

export interface Section {
  title: string;
  remark: string;
  evidence: readonly Evidence[];
  cautions?: readonly Caution[];
  steers?: TaskReport['steers'];
  stalls?: TaskReport['stalls'];
  agentChanges?: TaskReport['agentChanges'];
}

export function sectionsOf({ tasks, checks }: RunReport, only?: TaskReport): Section[] {
  const ofTasks = (only ? [only] : tasks).flatMap(
    ({
      id,
      owner,
      state,
      attempts,
      untested,
      evidence,
      cautions,
      failures,
      steers,
      stalls = [],
      agent,
      agentChanges,
      leaves = [],
    }): Section[] => [
      ...failures
        .filter(({ attempt }) => attempt < attempts)
        .map(({ attempt, agent, reason, saved, evidence }) => ({
          title: `${id}, attempt ${attempt}${agentChanges && agent ? `, by ${printableLine(agent)}` : ''}`,
          remark: `not accepted${saved ? `, kept at ${saved}` : ''}${evidence.length > 0 ? '' : `. ${reason}`}`,
          evidence,
        })),
      {
        title: id,
        remark: `${state}${untested ? ' but untested' : ''}, owned by ${owner}${agentChanges && agent ? `, written by ${printableLine(agent)}` : ''}`,
        evidence,
        cautions,
        steers,
        stalls: [...stalls, ...leaves.flatMap((leaf) => leaf.stalls ?? [])],
        agentChanges: [...(agentChanges ?? []), ...leaves.flatMap((leaf) => leaf.agentChanges ?? [])],
      },
    ],
  );
  const whole = (title: string, checked: RunReport['checks']['base']): Section[] =>
    checked?.evidence.length && !only
      ? [{ title, remark: checked.passed ? 'passed' : 'failed', evidence: checked.evidence }]
      : [];
  return [...whole('The base', checks.base), ...ofTasks, ...whole('Integration', checks.head)];
}

/** What happened to a task on its way. */
export function incidentsOf({ steers = [], agentChanges = [], stalls = [] }: Section): string[] {
  return [
    ...steers.map(describeSteer),
    ...agentChanges.map((change) => describeAgentChange(change)),
    ...stalls.map(({ attempt, reason }) => `Attempt ${attempt}: ${reason}`),
  ].map(printableLine);
}

export function describeSteer({ from, text, rejection }: Steer): string {
  return printableLine(`${rejection ? 'Rejected' : 'Steered'} by ${from === USER ? 'a person' : from}: ${text}`);
}

/** What was seen, then what the reviewer made of it. */
export function cautionLines({ message, answer }: Caution): [seen: string, answer: string] {
  return [message, answer ? `The reviewer: ${answer}` : 'No reviewer answered it.'];
}

/** The last lines of a failed command's output. */
export function failedOutput(item: Evidence): string[] {
  return item.kind === 'command' && !item.passed ? item.output.trimEnd().split('\n').slice(-20) : [];
}
