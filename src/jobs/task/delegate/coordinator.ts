import { bullets, code } from '../../../contract/manifest/markup.js';
import { type Facts, judgeMove } from '../../../machines/delegate/judge.js';
import { moveSchema } from '../../../machines/delegate/move.js';
import { type Decision, type Progress, standing } from '../../../machines/delegate/progress.js';
import { consult, type Verdict } from '../../shared/agent-call.js';
import { describeAnswers, prompt } from '../../shared/prompts.js';
import { commandsOf } from '../../shared/task-checks.js';
import { resultsOf, writeResult } from '../result-leaf/results.js';
import { endingInSteers, withSteers } from '../steered-call.js';
import { agentCallOf } from '../step-agent.js';
import type { TaskStep } from '../task-step.js';
import { describeFailure } from '../work-prompt.js';

/** Asks the owner for its next move. Its folder holds the leaves' results, and no source. */
export function askCoordinator(
  step: TaskStep,
  progress: Progress,
  facts: Facts,
): Promise<{ result: Decision } | { verdict: Verdict }> {
  const { runtime, task, order, plan } = step;
  const { kind, reports, gaps, reproduction, scope } = progress;
  const pack = { stage: 'coordinate', requestKind: kind, reports, gaps, reproduction, scope };
  return step.workspace.among({ id: step.id }, async (dir) => {
    const files = new Map<string, string>();
    for (const result of await resultsOf(runtime, standing(progress)))
      files.set(result.task_id, await writeResult(dir, result.task_id, result));
    const checks = [...task.checks, ...(await step.projectChecks())];
    const values = {
      owner: task.owner,
      request: task.description,
      notes: bullets(await step.notes()),
      specialists: bullets(
        facts.specialists.map((name) => `${code(name)}: ${plan.settings.agents[name]?.description}`),
      ),
      reports: bullets(
        reports.map(({ id, status, summary }) =>
          [`${code(id)} ${status}.`, summary, files.get(id)].filter(Boolean).join(' '),
        ),
      ),
      standing: bullets(describeStanding(progress, facts, commandsOf(checks))),
      gaps: bullets(
        gaps.map(({ name, why, tries }) => `${code(name)}, with ${tries} of its 2 further dispatches used: ${why}`),
      ),
      failure: order.failure ? describeFailure(order.failure) : '',
      answers: describeAnswers(step.order.answers),
      move: String(progress.moves + 1),
    };
    const call = await agentCallOf(step, {
      cwd: dir,
      pack,
      prompt: ({ reportFile }) => prompt('delegate', { ...values, reportFile }),
    });
    return withSteers(step, (line) =>
      consult(runtime, line.attach(endingInSteers(step, call)), moveSchema, (move) => judgeMove(progress, move, facts)),
    );
  });
}

function describeStanding(
  { kind, reproduction, settled, scope, checks }: Progress,
  facts: Facts,
  required: string[],
): string[] {
  const commands = [...required, ...Object.values(checks)].slice(0, 20);
  const listed = (items: string[]): string => [...new Set(items)].map(code).join(', ');
  return [
    kind && `The request is of the kind ${code(kind)}.`,
    reproduction?.state === 'failed' && `The runtime saw ${code(reproduction.command)} fail before any change.`,
    ...settled.map(
      ({ check, exitCode, upheld, refuted }) =>
        `${code(check)} exited with ${exitCode}, so ${code(upheld)} stands and ${listed(refuted)} is wrong.`,
    ),
    scope.only && 'The person wants only the one instance changed.',
    scope.declined.length > 0 && `The person does not want ${listed(scope.declined)} changed.`,
    commands.length > 0 && `The whole must pass ${listed(commands)}.`,
    facts.isReviewed && 'When you give `done`, another agent reviews the change, so it needs no `review` phase.',
  ].filter((line) => typeof line === 'string');
}
