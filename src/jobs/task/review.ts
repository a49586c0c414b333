import { type ReviewReport, reviewReportSchema } from '../../agents/report.js';
import { clip, LONGEST } from '../../common/caps.js';
import { bullets, fenced } from '../../contract/manifest/markup.js';
import { describeEvidence } from '../../evidence/describe.js';
import { type StepReport, stepReport } from '../../machines/step.js';
import { consult } from '../shared/agent-call.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import { agentCallOf } from './step-agent.js';
import type { TaskStep } from './task-step.js';

const LARGEST_DIFF_BYTES = 150_000;
const MOST_FINDINGS = 30;

/** Another instance judges the change. It gets the diff, the criteria and the evidence, and nothing of the writer's. */
export async function review(step: TaskStep): Promise<StepReport> {
  const { runtime, task, order, workspace } = step;
  if (!order.from) return stepReport('hopeless', { reason: 'There is no change to review.' });
  const { base, commit } = order.from;
  const repository = await runtime.repository();
  const [diff, tree] = await Promise.all([
    repository.patch(base, commit, LARGEST_DIFF_BYTES),
    repository.treeOf(commit),
  ]);
  const worktree = await workspace.open({ base: commit });

  // A `result` is the writer's own account.
  const evidence = (order.evidence ?? []).filter(({ kind }) => kind !== 'result');
  const forReviewer = { diff, base, commit, evidence, notes: [], lastFailure: null };
  const call = await agentCallOf(step, {
    cwd: worktree.dir,
    pack: forReviewer,
    prompt: ({ reportFile }) =>
      prompt('review', {
        task: task.id,
        description: task.description,
        criteria: bullets([...task.acceptanceCriteria, ...task.testRequirements]),
        evidence: bullets(evidence.map(describeEvidence)),
        base,
        diff: fenced(diff, 'diff'),
        answers: describeAnswers(step.order.answers),
        launch: `${order.launch}`,
        reportFile,
      }),
  });
  const answer = await consult<ReviewReport, ReviewReport>(runtime, call, reviewReportSchema, (report) =>
    report.verdict === 'fail' && report.findings.length === 0
      ? { problem: 'The verdict is "fail", but there is no finding to say what must change.' }
      : { result: report },
  );
  if ('verdict' in answer) return stepReport(answer.verdict.outcome, answer.verdict);

  const passed = answer.result.verdict === 'pass';
  const findings = answer.result.findings
    .slice(0, MOST_FINDINGS)
    .map(({ file, line, text }) => ({ file: file?.slice(0, LONGEST.path), line, text: clip(text, LONGEST.finding) }));
  const reason = passed
    ? undefined
    : `The review found: ${findings[0]?.text}${findings.length > 1 ? ` (and ${findings.length - 1} more)` : ''}`;
  return stepReport(passed ? 'passed' : 'failed', {
    reason,
    evidence: [{ kind: 'review', agent: order.agent ?? '', findings, tree, passed, problem: reason }],
  });
}
