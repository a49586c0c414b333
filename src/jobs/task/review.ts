import { type ReviewReport, reviewReportSchema } from '../../agents/report.js';
import { clip, LONGEST } from '../../common/caps.js';
import { bullets, fenced, paragraphs } from '../../contract/manifest/markup.js';
import { groupSection } from '../../contract/manifest/task-prompt.js';
import type { Caution } from '../../evidence/caution.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { FoundCaution } from '../../evidence/find-cautions.js';
import { type StepReport, stepReport, type Work } from '../../machines/step.js';
import { consult, type Judged, type Verdict } from '../shared/agent-call.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import { listExclusive } from '../shared/task-checks.js';
import { cautionsOf } from './cautions.js';
import { amidGroup } from './group-view.js';
import { agentCallOf } from './step-agent.js';
import type { TaskStep } from './task-step.js';

const LARGEST_DIFF_BYTES = 150_000;
const MOST_FINDINGS = 30;

type Reviewer = (cautions: readonly FoundCaution[]) => Promise<{ result: ReviewReport } | { verdict: Verdict }>;

/**
 * Another instance judges the change. It gets the diff, the criteria and the evidence, and nothing of the writer's.
 * Cautions are looked for meanwhile. If it would pass a change that has any, it is asked again, with them.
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
    const ask = await reviewerOf(step, work);
    const first = await ask([]);
    if ('verdict' in first) return stepReport(first.verdict.outcome, first.verdict);
    if (first.result.verdict === 'fail') return await reportOn(step, work, first.result, []);

    // The wait may be long, and a crash in it must not lose what that call cost.
    if (order.findsCautions) await step.progress.save({ usage: step.meter.total });
    const cautions = await finding;
    if (!cautions) return stepReport('stopped');
    const second = cautions.length > 0 ? await ask(cautions) : first;
    if ('result' in second) return await reportOn(step, work, second.result, cautions);
    // Cautions refuse nothing, so a reviewer that can make nothing of them leaves its pass standing.
    if (second.verdict.outcome === 'hopeless') return await reportOn(step, work, first.result, cautions);
    return stepReport(second.verdict.outcome, second.verdict);
  } finally {
    needless.abort();
    await finding;
  }
}

async function reviewerOf(step: TaskStep, own: Work): Promise<Reviewer> {
  const { runtime, task, order, workspace } = step;
  const { base, commit } = own;
  const { work: amid, view } = await amidGroup(step, own);
  const diff = await (await runtime.repository()).patch(base, commit, LARGEST_DIFF_BYTES);
  const worktree = await workspace.open({ base: amid.commit });
  // A `result` is the writer's own account.
  const evidence = (order.evidence ?? []).filter(({ kind }) => kind !== 'result');

  return async (cautions) => {
    const call = await agentCallOf(step, {
      cwd: worktree.dir,
      pack: { diff, base, commit, evidence, cautions, notes: [], lastFailure: null },
      prompt: ({ reportFile }) =>
        prompt('review', {
          task: task.id,
          description: paragraphs(task.description, groupSection(step.partners, view?.present)),
          criteria: bullets([...task.acceptanceCriteria, ...task.testRequirements]),
          evidence: bullets(evidence.map(describeEvidence)),
          base,
          diff: fenced(diff, 'diff'),
          answers: describeAnswers(order.answers),
          exclusiveChecks: listExclusive([...step.plan.settings.checks, ...task.checks]),
          cautions: paragraphs(...cautions.map(describeCaution)),
          launch: `${order.launch}`,
          reportFile,
        }),
    });
    return workspace.turns.asWorker(() => consult(runtime, call, reviewReportSchema, judgeOfReports(cautions)));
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
    const open = cautions.filter(({ kind }) => !answerTo(kind, report)).map(({ kind }) => `\`${kind}\``);
    if (open.length === 0 || wasTold) return { result: report };
    wasTold = true;
    return {
      problem: `There is no answer to ${open.join(' or ')}. Give each its \`kind\` and \`answer\` in \`cautions\`.`,
    };
  };
}

async function reportOn(
  { runtime, order }: TaskStep,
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
    evidence: [{ kind: 'review', agent: order.agent ?? '', findings, tree, passed, problem: reason }],
    cautions: cautions.map(({ kind, message }) => ({ kind, message, answer: answerTo(kind, report) })),
  });
}

function answerTo(kind: Caution['kind'], { cautions = [] }: ReviewReport): string | undefined {
  const answer = cautions.find((each) => each.kind === kind)?.answer;
  return answer ? clip(answer, LONGEST.finding) : undefined;
}

function describeCaution({ kind, message, output }: FoundCaution): string {
  return paragraphs(`\`${kind}\`: ${message}`, output?.trim() ? fenced(output.trimEnd()) : '');
}
