import { shortHash } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { bullets, code, codeCell, table as markdownTable, plain } from '../../contract/manifest/markup.js';
import type { Caution } from '../../evidence/caution.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { RunReport, TaskReport } from '../../views/run-report.js';
import { describeAgentChange } from '../../views/run-view.js';
import { cautionLines } from './cautions.js';
import { standing, table } from './table.js';
import { describeSteer } from './takeover.js';

interface Section {
  title: string;
  remark: string;
  evidence: readonly Evidence[];
  cautions?: readonly Caution[];
  steers?: TaskReport['steers'];
  stalls?: TaskReport['stalls'];
  agentChanges?: TaskReport['agentChanges'];
}

export function evidenceLines(evidence: readonly Evidence[]): string {
  return table(
    evidence.map((item) => [item.passed ? 'pass' : 'FAIL', treeOf(item), describeEvidence(item)]),
    '  ',
  );
}

export function describeEvidenceOf(report: RunReport, only?: TaskReport): string {
  return sectionsOf(report, only)
    .map(({ title, remark, evidence, cautions = [], steers = [], agentChanges = [], stalls = [] }) =>
      [
        `${title}: ${remark}`,
        ...steers.map((steer) => `  ${describeSteer(steer)}`),
        ...agentChanges.map((change) => `  ${printableLine(describeAgentChange(change))}`),
        ...stalls.map((stall) => `  ${describeStall(stall)}`),
        evidenceLines(evidence),
        ...evidence.flatMap(failedOutput),
        ...cautions.map(cautionText),
      ]
        .filter(Boolean)
        .join('\n'),
    )
    .join('\n\n');
}

export function evidenceMarkdown(report: RunReport, only?: TaskReport): string {
  const sections = sectionsOf(report, only).map(
    ({ title, remark, evidence, cautions = [], steers = [], agentChanges = [], stalls = [] }) => {
      const rows = evidence.map((item) => [
        item.passed ? 'pass' : '**fail**',
        plain(describeEvidence(item).replaceAll('`', '')),
        item.tree ? codeCell(shortHash(item.tree)) : '',
      ]);
      return [
        `### ${plain(title)}`,
        plain(remark),
        bullets(steers.map((steer) => plain(describeSteer(steer)))),
        bullets(agentChanges.map((change) => plain(describeAgentChange(change).replaceAll('`', '')))),
        bullets(stalls.map((stall) => plain(describeStall(stall)))),
        markdownTable(['Result', 'What the runtime saw', 'Tree'], rows),
        bullets(cautions.map(cautionMarkdown)),
      ]
        .filter(Boolean)
        .join('\n\n');
    },
  );
  const where = report.branch ? ` on ${code(report.branch)} at ${code(shortHash(report.head ?? ''))}` : '';
  return ['## Evidence', `Run ${code(report.run)} ${standing(report.status)}${where}.`, ...sections].join('\n\n');
}

function sectionsOf({ tasks, checks }: RunReport, only?: TaskReport): Section[] {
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

function describeStall({ attempt, reason }: { attempt: number; reason: string }): string {
  return printableLine(`Attempt ${attempt}: ${reason}`);
}

function cautionText(caution: Caution): string {
  const [seen, answer] = cautionLines(caution).map(printableLine);
  return `  Caution (${caution.kind}): ${seen}\n    ${answer}`;
}

function cautionMarkdown(caution: Caution): string {
  return `**Caution** (${code(caution.kind)}): ${plain(cautionLines(caution).join(' ').replaceAll('`', ''))}`;
}

function treeOf({ tree }: Evidence): string {
  return tree ? `tree ${tree.slice(0, 7)}` : '';
}

function failedOutput(item: Evidence): string[] {
  const lines = item.kind === 'command' && !item.passed ? item.output.trimEnd().split('\n').slice(-20) : [];
  return lines.map((line) => `    | ${line}`);
}
