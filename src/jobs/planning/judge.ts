import type { PlannerReport } from '../../agents/report.js';
import { bullets, paragraphs } from '../../contract/manifest/markup.js';
import type { Contract } from '../../contract/model.js';
import { isRecord } from '../../contract/source/source.js';
import { MOST_QUESTIONS } from '../../machines/goal/protocol.js';
import { readDraft, type Terms } from './read-draft.js';

const MOST_AMBIGUITIES = 2;
const MOST_LISTED = 40;

type Rule = [isBroken: boolean, fault: string];

export type Judgement =
  { question: string } | { answer: string } | { contract: Contract; warnings: string[] } | { problem: string };

/** Holds a planner's report to the rules of planning. A problem is worded for the planner, and lists every fault. */
export function judge(report: PlannerReport, asked: number, terms: Omit<Terms, 'isTeam'>): Judgement {
  const { question, answer, intent, level } = report;
  const isAmendment = terms.formerTasks.length > 0;
  const mayAsk = asked < MOST_QUESTIONS;
  if (question !== undefined) {
    if (mayAsk) return { question };
    return { problem: 'You have no question left. Decide, list what you assumed under `ambiguities`, and plan.' };
  }
  const open = intent?.ambiguities.length ?? 0;
  if (mayAsk && open > MOST_AMBIGUITIES)
    return { problem: `You list ${open} ambiguities. With more than two you must ask: give one \`question\`.` };
  if (answer !== undefined && !isAmendment && !hasTasks(report.contract)) return { answer };

  const { contract, faults, warnings } = readDraft(report.contract, {
    ...terms,
    isTeam: isAmendment || level === 'L3',
  });
  const all = [...faults, ...ruleFaults(report, isAmendment, contract !== undefined)];
  if (contract && all.length === 0) return { contract, warnings };
  const advice = warnings.length > 0 ? `Worth mending too:\n${bullets(warnings.slice(0, MOST_LISTED))}` : '';
  return { problem: paragraphs(bullets(all.slice(0, MOST_LISTED)), advice) };
}

/** Judged on the tasks as written, so that these faults come back together with any others. */
function ruleFaults({ level, intent, contract }: PlannerReport, isAmendment: boolean, isReadable: boolean): string[] {
  const tasks = tasksIn(contract);
  const reproduces = tasks.some(({ verification }) =>
    [verification].flat().some((check) => isRecord(check) && Boolean(check.reproduces)),
  );
  const ofLevel: Rule[] = [
    [level === 'L1' && tasks.length > 1, `L1 is one task, and you gave ${tasks.length}. Merge them, or choose L2.`],
    [level === 'L3' && tasks.length === 1, 'One task needs no team. Choose L1 or L2, or cut it into deliverables.'],
    [
      level === 'L1' && !isReadable && !tasks.some((task) => task.outputs ?? task.allowed_paths),
      'If the goal is a question and asks for no change, give your `answer` and no contract.',
    ],
    [
      level !== 'L3' && tasks.some(({ kind }) => kind === 'mission'),
      `${level} has no missions. Give each task exact paths and leave out \`kind\`, or choose L3.`,
    ],
  ];
  const rules: Rule[] = [
    ...(isAmendment ? [] : ofLevel),
    [
      /^\s*(bug|(hot)?fix\b)/i.test(intent?.kind ?? '') && !reproduces,
      'A bug fix needs a `reproduces` check: a command that runs a new test, which fails before the fix and passes after it.',
    ],
  ];
  return rules.flatMap(([broken, fault]) => (broken ? fault : []));
}

function hasTasks(contract: unknown): boolean {
  return tasksIn(contract).length > 0;
}

function tasksIn(contract: unknown): Record<string, unknown>[] {
  return [isRecord(contract) ? contract.tasks : contract].flat().filter(isRecord);
}
