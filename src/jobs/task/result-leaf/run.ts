import { resolve } from 'node:path';
import { z } from 'zod';
import { faultOf, type WorkReport, workReportSchema } from '../../../agents/report.js';
import { clip, LONGEST } from '../../../common/caps.js';
import { TroupeError } from '../../../common/errors.js';
import { slug } from '../../../common/slug.js';
import { bullets, code, fenced } from '../../../contract/manifest/markup.js';
import type { ReportedResult, ResultLeaf } from '../../../contract/result-leaf.js';
import { writeManifest } from '../../../store/manifest.js';
import { asFinal, type Called, callAgent } from '../../shared/agent-call.js';
import { describeAnswers, prompt } from '../../shared/prompts.js';
import type { WorkerSetup } from '../../shared/worker-setup.js';
import type { Worked } from '../process-workers.js';
import { endingInSteers, withSteers } from '../steered-call.js';
import { agentCallOf } from '../step-agent.js';
import type { TaskStep } from '../task-step.js';
import { copyItem } from './item.js';
import { resultsOf, writeResult } from './results.js';

/** A file this short goes into the prompt, which saves the agent a turn. */
const QUOTED_LENGTH = 24_000;
const LARGEST_RESULT_BYTES = 100 * 1024;

const reportSchema = z.object({ ...workReportSchema.shape, status: workReportSchema.shape.status.default('DONE') });

/** `worktree` is that of a result leaf that may edit. One that only reads stands where nothing is ever recorded. */
export async function runResultLeaf(step: TaskStep, leaf: ResultLeaf, worktree?: string): Promise<Worked> {
  if (worktree) return runIn(step, leaf, worktree);
  return step.workspace.among({ id: step.id, commit: leaf.reads?.commit }, (dir) => runIn(step, leaf, dir));
}

async function runIn(step: TaskStep, leaf: ResultLeaf, cwd: string): Promise<Worked> {
  const { runtime, task, order } = step;
  const text = await bringItem(step, leaf, cwd);
  const promptFor = async ({ scratch, reportFile }: WorkerSetup): Promise<string> => {
    const values = {
      ...leaf.values,
      description: task.description,
      text: text !== undefined && text.length <= QUOTED_LENGTH ? fenced(text) : '',
      results: bullets((await handOver(step, leaf, scratch)).map(code)),
      failure: order.failure?.reason ?? '',
      answers: describeAnswers(step.order.answers),
      launch: `${order.launch}.${step.progress.value.starts}`,
      reportFile,
    };
    return leaf.prompts.map((name) => prompt(name, values)).join('\n');
  };
  const pack = { ...leaf.values, item: leaf.reads?.item?.name };
  const call = await agentCallOf(step, { cwd, pack, prompt: promptFor, mayEdit: !leaf.reads });
  const called = await withSteers(step, (line) =>
    callAgent(runtime, line.attach(endingInSteers(step, call)), reportSchema),
  );
  return conclude(step, leaf, called);
}

async function bringItem({ runtime, task }: TaskStep, { reads }: ResultLeaf, cwd: string): Promise<string | undefined> {
  if (!reads?.item) return undefined;
  const { item, isImage = false } = reads;
  const text = await copyItem(resolve(runtime.session.home.root, item.path), cwd, item.name, isImage);
  if (!isImage || task.agent) return text;
  throw new TroupeError('bad-item', `${item.name} is a binary image, and no agent has \`channel: multimodal\`.`);
}

/** Resolves with the paths of the earlier results. A summary's may be thousands, so they share one file. */
async function handOver({ runtime, plan, order }: TaskStep, leaf: ResultLeaf, folder: string): Promise<string[]> {
  if (!leaf.gathers) {
    const results = await resultsOf(runtime, leaf.results);
    return Promise.all(results.map((result) => writeResult(folder, result.task_id, result)));
  }
  const results = await resultsOf(
    runtime,
    plan.dependenciesOf(order.index).map((index) => ({ plan: plan.id, index })),
  );
  if (results.length === 0) throw new TroupeError('no-results', 'No item has a result, so there is nothing to sum up.');
  return [await writeResult(folder, 'all', results)];
}

function conclude(step: TaskStep, { reads }: ResultLeaf, { verdict, trouble, reading }: Called<WorkReport>): Worked {
  const fail = (reason: string): Worked => ({
    evidence: [],
    verdict: { outcome: 'failed', reason: clip(reason, LONGEST.sentence) },
  });
  if (verdict) return { evidence: [], verdict: asFinal(verdict) };
  if ('problem' in reading && reads) return fail(trouble ?? faultOf(reading));
  // An edit is judged by its checks, whether or not it comes with a report.
  const report = 'report' in reading ? reading.report : reportSchema.parse({ summary: 'It gave no report.' });
  const value = resultOf(step, report);
  if (Buffer.byteLength(JSON.stringify(value)) > LARGEST_RESULT_BYTES)
    return fail(`Its result is over the limit of ${LARGEST_RESULT_BYTES / 1024} KB.`);
  // A coordinator deals with what its leaves could not do. An item has nobody to do that.
  if (!step.plan.stored.mission) {
    if (report.status === 'BLOCKED') return fail(`It is blocked: ${report.summary}`);
    if (report.result === undefined && report.summary === '') return fail('Its report has no `result`.');
  }
  const file = `outputs/${slug(value.task_id)}/result.json`;
  writeManifest(step.runtime.session.home.root, new Map([[file, `${JSON.stringify(value, null, 2)}\n`]]));
  return { evidence: [{ kind: 'result', value, tree: null, passed: true }], report };
}

function resultOf({ task }: TaskStep, report: WorkReport): ReportedResult {
  const { status, summary, remaining, assumptions, warnings, result = summary, confidence = null } = report;
  const about = { task_id: task.id, task_desc: clip(task.description, 8000) };
  return { ...about, result, confidence, assumptions, warnings, status, summary, remaining };
}
