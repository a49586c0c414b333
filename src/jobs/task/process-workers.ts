import { type Reading, readReport, type WorkReport, workReportSchema } from '../../agents/report.js';
import { withDenials } from '../../common/access.js';
import { LONGEST } from '../../common/caps.js';
import type { Stop } from '../../machines/leaf.js';
import { hidden, redactor } from '../../system/redact.js';
import { callAgent, timedOut } from '../shared/agent-call.js';
import { type WorkerSetup, withWorkerSetup } from '../shared/worker-setup.js';
import { remarksForPack, remarksPrompt, takeReplies } from './feedback.js';
import { inConversation } from './go-on.js';
import { LandingWatch } from './landing-watch.js';
import { noticeOf } from './notice.js';
import type { Start } from './starting-files.js';
import { withSteers } from './steered-call.js';
import { agentCallOf } from './step-agent.js';
import type { TaskStep } from './task-step.js';
import { workPrompt } from './work-prompt.js';

/** How a worker stopped, and what it said, if it said anything that can be read. */
export type Worked = Stop & { report?: WorkReport; trouble?: string };

export async function runCommand(step: TaskStep, cwd: string, command: string): Promise<Worked> {
  const { runtime, plan, task, job } = step;
  return withWorkerSetup(
    runtime,
    plan.settings,
    await step.worker(cwd),
    async ({ env, log, reportFile, supervisor }) => {
      const { timeoutMs } = task;
      const { ended, exitCode, durationMs, output, sandbox } = await supervisor.run({
        command,
        cwd,
        env,
        log,
        timeoutMs,
        signal: job.signal,
      });
      const report = reportIn(
        hidden(await readReport(workReportSchema, { file: reportFile, text: '' }), redactor(env)),
      );
      if (ended === 'aborted') return { evidence: [], verdict: { outcome: 'stopped' } };
      if (ended === 'exited' && exitCode === 0) return { evidence: [], report };
      const how = exitCode === null ? 'did not finish' : `exited with ${exitCode}`;
      const problem = ended === 'timeout' ? timedOut(timeoutMs).reason : `Its command ${how}.`;
      const lastWords = output.trim().split('\n').slice(-3).join('\n').slice(-LONGEST.excerpt);
      return {
        evidence: [
          { kind: 'command', command, exitCode, durationMs, output, sandbox, tree: null, passed: false, problem },
        ],
        report,
        verdict: { outcome: 'failed', reason: `${withDenials(problem ?? '', sandbox)} ${lastWords}`.trim() },
      };
    },
  );
}

export async function runAgent(step: TaskStep, cwd: string, start: Start): Promise<Worked> {
  const { base, conflicts } = start;
  const notice = await noticeOf(step, start);
  const prompt = async (setup: WorkerSetup): Promise<string> =>
    (await workPrompt(step, setup, conflicts)) +
    (await remarksPrompt(step, setup.scratch)) +
    (notice ? `\n${notice}` : '');
  const watch = new LandingWatch(step, base);
  const called = await watch.during(() =>
    withSteers(step, async (line) => {
      const call = await agentCallOf(step, {
        cwd,
        pack: { conflicts, ...(await remarksForPack(step)) },
        prompt,
        mayEdit: true,
      });
      return callAgent(
        step.runtime,
        watch.attach(line, inConversation(step, call, { conflicts, notice })),
        workReportSchema,
      );
    }),
  );
  if (!called || (watch.overtaken && called.verdict?.outcome === 'stopped' && !step.job.signal.aborted))
    return { evidence: [], verdict: { outcome: 'overtaken', reason: watch.overtaken } };
  const { verdict, trouble, reading } = called;
  const report = reportIn(reading);
  const unanswered = verdict ? undefined : await takeReplies(step, report, trouble);
  return { evidence: [], verdict: verdict ?? unanswered, report, trouble, summary: report ? undefined : trouble };
}

function reportIn(reading: Reading<WorkReport>): WorkReport | undefined {
  return 'report' in reading ? reading.report : undefined;
}
