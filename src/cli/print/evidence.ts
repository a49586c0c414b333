import { shortHash } from '../../common/caps.js';
import { code, codeCell, table as markdownTable, plain } from '../../contract/manifest/markup.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { RunReport, TaskReport } from '../../views/run-report.js';
import { standing, table } from './table.js';

interface Section {
  title: string;
  remark: string;
  evidence: readonly Evidence[];
}

export function evidenceLines(evidence: readonly Evidence[]): string {
  return table(
    evidence.map((item) => [item.passed ? 'pass' : 'FAIL', treeOf(item), describeEvidence(item)]),
    '  ',
  );
}

export function describeEvidenceOf(report: RunReport, only?: TaskReport): string {
  return sectionsOf(report, only)
    .map(({ title, remark, evidence }) =>
      [`${title}: ${remark}`, evidenceLines(evidence), ...evidence.flatMap(failedOutput)].filter(Boolean).join('\n'),
    )
    .join('\n\n');
}

export function evidenceMarkdown(report: RunReport, only?: TaskReport): string {
  const sections = sectionsOf(report, only).map(({ title, remark, evidence }) => {
    const rows = evidence.map((item) => [
      item.passed ? 'pass' : '**fail**',
      plain(describeEvidence(item).replaceAll('`', '')),
      item.tree ? codeCell(shortHash(item.tree)) : '',
    ]);
    return [`### ${plain(title)}`, plain(remark), markdownTable(['Result', 'What the runtime saw', 'Tree'], rows)]
      .filter(Boolean)
      .join('\n\n');
  });
  const where = report.branch ? ` on ${code(report.branch)} at ${code(shortHash(report.head ?? ''))}` : '';
  return ['## Evidence', `Run ${code(report.run)} ${standing(report.status)}${where}.`, ...sections].join('\n\n');
}

function sectionsOf({ tasks, checks }: RunReport, only?: TaskReport): Section[] {
  const ofTasks = (only ? [only] : tasks).flatMap(
    ({ id, owner, state, attempts, untested, evidence, failures }): Section[] => [
      ...failures
        .filter(({ attempt }) => attempt < attempts)
        .map(({ attempt, reason, saved, evidence }) => ({
          title: `${id}, attempt ${attempt}`,
          remark: `not accepted${saved ? `, kept at ${saved}` : ''}${evidence.length > 0 ? '' : `. ${reason}`}`,
          evidence,
        })),
      { title: id, remark: `${state}${untested ? ' but untested' : ''}, owned by ${owner}`, evidence },
    ],
  );
  const whole = (title: string, checked: RunReport['checks']['base']): Section[] =>
    checked?.evidence.length && !only
      ? [{ title, remark: checked.passed ? 'passed' : 'failed', evidence: checked.evidence }]
      : [];
  return [...whole('The base', checks.base), ...ofTasks, ...whole('Integration', checks.head)];
}

function treeOf({ tree }: Evidence): string {
  return tree ? `tree ${tree.slice(0, 7)}` : '';
}

function failedOutput(item: Evidence): string[] {
  const lines = item.kind === 'command' && !item.passed ? item.output.trimEnd().split('\n').slice(-20) : [];
  return lines.map((line) => `    | ${line}`);
}
