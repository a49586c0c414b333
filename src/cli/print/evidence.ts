import { printableLine } from '../../common/printable.js';
import type { Caution } from '../../evidence/caution.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import { cautionLines, failedOutput, incidentsOf, sectionsOf } from '../../views/evidence-sections.js';
import type { RunReport, TaskReport } from '../../views/run-report.js';
import { table } from './table.js';

export function evidenceLines(evidence: readonly Evidence[]): string {
  return table(
    evidence.map((item) => [item.passed ? 'pass' : 'FAIL', treeOf(item), describeEvidence(item)]),
    '  ',
  );
}

export function describeEvidenceOf(report: RunReport, only?: TaskReport): string {
  return sectionsOf(report, only)
    .map((section) =>
      [
        `${section.title}: ${section.remark}`,
        ...incidentsOf(section).map((incident) => `  ${incident}`),
        evidenceLines(section.evidence),
        ...section.evidence.flatMap(failedOutput).map((line) => `    | ${line}`),
        ...(section.cautions ?? []).map(cautionText),
      ]
        .filter(Boolean)
        .join('\n'),
    )
    .join('\n\n');
}

function cautionText(caution: Caution): string {
  const [seen, answer] = cautionLines(caution).map(printableLine);
  return `  Caution (${caution.kind}): ${seen}\n    ${answer}`;
}

function treeOf({ tree }: Evidence): string {
  return tree ? `tree ${tree.slice(0, 7)}` : '';
}
