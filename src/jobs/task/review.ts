import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { type ReviewReport, reviewReportSchema } from '../../agents/report.js';
import { clip, LONGEST } from '../../common/caps.js';
import { mannerOf } from '../../contract/check-kinds.js';
import type { Caution } from '../../evidence/caution.js';
import type { FoundCaution } from '../../evidence/find-cautions.js';
import { type StepReport, stepReport, type Work } from '../../machines/step.js';
import { consult, type Judged, type Verdict } from '../shared/agent-call.js';
import { cautionsOf } from './cautions.js';
import { amidGroup } from './group-view.js';
import { describeCautions, reviewPrompt } from './review-prompt.js';
import { agentCallOf } from './step-agent.js';
import type { TaskStep } from './task-step.js';

const LARGEST_DIFF_BYTES = 150_000;
const MOST_FINDINGS = 30;
/** How long a reviewer's report waits for the cautions. After that they take a call of their own. */
const PATIENCE_MS = 5 * 60_000;

type Finding = Promise<FoundCaution[] | undefined>;
type Reviewer = (cautions: readonly FoundCaution[]) => Promise<{ result: ReviewReport } | { verdict: Verdict }>;

/**
 * Another instance judges the change. It gets the diff, the criteria and the evidence, and nothing of the writer's.
 * Cautions are looked for meanwhile. If it would pass a change that has any, its `report` tool answers with them, and
 * failing that it is called again.
 */
export async function review(step: TaskStep): Promise<StepReport> {
  const { order, job } = step;
  const { from: work, evidence = [] } = order;
  if (!work) return stepReport('hopeless', { reason: 'There is no change to review.' });
  const needless = new AbortController();
  const finding = order.findsCautions
    ? cautionsOf(step, work, evidence, AbortSignal.any([job.signal, needless.signal]))
    : Promise.resolve([]);
  try {
    const ask = await reviewerOf(step, work, mayWaitFor(step) ? finding : Promise.resolve([]));
    const first = await ask([]);
    if ('verdict' in first) return stepReport(first.verdict.outcome, first.verdict);
    if (first.result.verdict === 'fail') {
      // One that answers a caution has been shown them, so they are found already.
      const shown = first.result.cautions?.length && mayWaitFor(step) ? await finding : [];
      return await reportOn(step, work, first.result, shown ?? []);
    }

    // The wait may be long, and a crash in it must not lose what that call cost.
    if (order.findsCautions) await step.progress.save({ usage: step.meter.total });
    const cautions = await finding;
    if (!cautions) return stepReport('stopped');
    const second = unanswered(cautions, first.result).length > 0 ? await ask(cautions) : first;
    if ('result' in second) return await reportOn(step, work, second.result, cautions);
    // Cautions refuse nothing, so a reviewer that can make nothing of them leaves its pass standing.
    if (second.verdict.outcome === 'hopeless') return await reportOn(step, work, first.result, cautions);
    return stepReport(second.verdict.outcome, second.verdict);
  } finally {
    needless.abort();
    await finding;
  }
}

/** An exclusive check may itself wait for the reviewer to end. */
function mayWaitFor({ plan, task }: TaskStep): boolean {
  return ![...plan.settings.checks, ...task.checks].some((check) => mannerOf(check).exclusive);
}

/** What the `report` tool says to a pass that leaves a caution unanswered. */
async function openCautions(given: unknown, finding: Finding): Promise<string | undefined> {
  const report = reviewReportSchema.safeParse(given).data;
  if (report?.verdict !== 'pass') return undefined;
  const cautions = (await Promise.race([finding, delay(PATIENCE_MS, undefined, { ref: false })])) ?? [];
  if (unanswered(cautions, report).length === 0) return undefined;
  return `You are not done. Answer these, and call \`report\` again with your whole report.\n\n${describeCautions(cautions)}`;
}

function unanswered(cautions: readonly Caution[], report: ReviewReport): Caution[] {
  return cautions.filter(({ kind }) => !answerTo(kind, report));
}

async function reviewerOf(step: TaskStep, own: Work, finding: Finding): Promise<Reviewer> {
  const { runtime, order, workspace } = step;
  const { base, commit } = own;
  const { work: amid, view } = await amidGroup(step, own);
  const diff = await (await runtime.repository()).patch(base, commit, LARGEST_DIFF_BYTES);
  let worktree = await workspace.open({ base: amid.commit });
  // A `result` is the writer's own account.
  const evidence = (order.evidence ?? []).filter(({ kind }) => kind !== 'result');

  const ask: Reviewer = async (cautions) => {
    const call = await agentCallOf(step, {
      cwd: worktree.dir,
      pack: { diff, base, commit, evidence, cautions, notes: [], lastFailure: null },
      prompt: (setup) => reviewPrompt(step, setup, { base, commit, diff, evidence, cautions, present: view?.present }),
      onReport: (report) => openCautions(report, finding),
    });
    return workspace.turns.asWorker(() => consult(runtime, call, reviewReportSchema, judgeOfReports(cautions)));
  };
  return async (cautions) => {
    const answer = await ask(cautions);
    // A folder that was deleted under the reviewer is no verdict on the change.
    if (!('verdict' in answer) || answer.verdict.outcome !== 'hopeless' || existsSync(worktree.dir)) return answer;
    worktree = await workspace.open({ base: amid.commit });
    return ask(cautions);
  };
}

/** A reviewer is told once of a missing answer. A program that knows nothing of cautions will never give one. */
function judgeOfReports(cautions: readonly Caution[]): (report: ReviewReport) => Judged<ReviewReport> {
  let wasTold = false;
  return (report) => {
    if (report.verdict === 'fail')
      return report.findings.length > 0
        ? { result: report }
        : { problem: 'The verdict is "fail", but there is no finding to say what must change.' };
    const open = unanswered(cautions, report).map(({ kind }) => `\`${kind}\``);
    if (open.length === 0 || wasTold) return { result: report };
    wasTold = true;
    return {
      problem: `There is no answer to ${open.join(' or ')}. Give each its \`kind\` and \`answer\` in \`cautions\`.`,
    };
  };
}

async function reportOn(
  { runtime, order, sandbox }: TaskStep,
  { commit }: Work,
  report: ReviewReport,
  cautions: readonly Caution[],
): Promise<StepReport> {
  const tree = await (await runtime.repository()).treeOf(commit);
  const passed = report.verdict === 'pass';
  const findings = report.findings
    .slice(0, MOST_FINDINGS)
    .map(({ file, line, text }) => ({ file: file?.slice(0, LONGEST.path), line, text: clip(text, LONGEST.finding) }));
  const reason = passed
    ? undefined
    : `The review found: ${findings[0]?.text}${findings.length > 1 ? ` (and ${findings.length - 1} more)` : ''}`;
  return stepReport(passed ? 'passed' : 'failed', {
    reason,
    evidence: [{ kind: 'review', agent: order.agent ?? '', findings, sandbox, tree, passed, problem: reason }],
    cautions: cautions.map(({ kind, message }) => ({ kind, message, answer: answerTo(kind, report) })),
  });
}

function answerTo(kind: Caution['kind'], { cautions = [] }: ReviewReport): string | undefined {
  const answer = cautions.find((each) => each.kind === kind)?.answer;
  return answer ? clip(answer, LONGEST.finding) : undefined;
}
