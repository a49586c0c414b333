import { clip, LONGEST, shortHash } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { bullets, paragraphs, table } from '../../contract/manifest/markup.js';
import type { Caution } from '../../evidence/caution.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import { inertBlock, inertCell, inertCode, inertLine } from '../../forge/text/inert.js';
import { cautionLines, failedOutput, incidentsOf, type Section, sectionsOf } from '../evidence-sections.js';
import type { RunReport, TaskReport } from '../run-report.js';
import { fitted, folded } from './room.js';

const ROOM_OF_TABLE = 12_000;

/** Where the run stands, and its evidence, folded. The checks of the whole come first, as they are never left out. */
export function foldedEvidence(report: RunReport, room: number): string {
  const tasks = sectionsOf({ ...report, checks: {} });
  const whole = sectionsOf({ ...report, tasks: [] }).reverse();
  // An install that ran no command only says what was done instead.
  const count = [...whole, ...tasks]
    .flatMap(({ evidence }) => evidence)
    .filter((item) => item.kind !== 'install' || item.commands.length > 0).length;
  const frame = (...parts: string[]): string =>
    paragraphs(whereItStands(report), folded(`What the runtime saw: ${counted(count, 'check')}`, ...parts));
  const more = (left: number): string =>
    `${counted(left, 'more part')} did not fit. ${inertCode(`troupe evidence --run ${report.run}`)} shows all.`;
  return frame(...fitted([...whole, ...tasks].map(sectionText), room - frame().length, more));
}

export function taskEvidence(report: RunReport, task: TaskReport): string {
  return paragraphs(
    '## Evidence',
    whereItStands(report),
    ...sectionsOf(report, task).map(sectionText),
    bullets(task.cautions.map(cautionText)),
  );
}

export function evidenceTable(evidence: readonly Evidence[]): string {
  const rows = evidence.map((item) =>
    [
      item.passed ? 'pass' : '**fail**',
      inertCell(clip(describeEvidence(item), LONGEST.finding)),
      item.tree ? inertCode(shortHash(item.tree)) : '',
    ].join(' | '),
  );
  const shown = fitted(rows, ROOM_OF_TABLE, (left) => ` | and ${left} more | `);
  return table(
    ['Result', 'What the runtime saw', 'Tree'],
    shown.map((row) => [row]),
  );
}

/** The end of the output of the first command that failed. */
export function failureText(evidence: readonly Evidence[]): string {
  const output = evidence.map((item) => failedOutput(item).join('\n')).find(Boolean);
  return output ? inertBlock(output.slice(-LONGEST.reason)) : '';
}

export function cautionText(caution: Caution): string {
  const words = cautionLines(caution).map((line) => inertLine(clip(line, LONGEST.finding)));
  return `**Caution** (${inertCode(caution.kind)}): ${words.join(' ')}`;
}

function whereItStands({ run, status, branch, head }: RunReport): string {
  const where = branch && head ? `, on ${inertCode(branch)} at ${inertCode(shortHash(head))}` : '';
  return `Run ${inertCode(run)}${where}: ${status}.`;
}

function sectionText(section: Section): string {
  return paragraphs(
    `### ${inertLine(section.title)}`,
    inertLine(clip(section.remark, LONGEST.finding)),
    bullets(incidentsOf(section).map((incident) => inertLine(clip(incident, LONGEST.excerpt)))),
    evidenceTable(section.evidence),
  );
}
