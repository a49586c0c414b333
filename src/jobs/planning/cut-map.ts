import { z } from 'zod';
import { TroupeError } from '../../common/errors.js';
import { tokensOf, type Usage } from '../../common/usage.js';
import type { Settings } from '../../contract/model.js';
import type { Opinion } from '../../machines/map/conditions.js';
import type { Item } from '../../machines/map/decompose.js';
import { type Synthesis, syntheses } from '../../machines/map/mode.js';
import { logFile } from '../../store/logs.js';
import { consult, newMeter } from '../shared/agent-call.js';
import { allowanceOf, requireCover } from '../shared/allowance.js';
import { withEmptyFolder } from '../shared/empty-folder.js';
import { JobWorktree } from '../shared/job-worktree.js';
import { prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { withWorkerSetup } from '../shared/worker-setup.js';
import { defaultAgent, requireReady } from './staff.js';

export interface Cut {
  items: Item[];
  opinion: Opinion;
  synthesis?: Synthesis;
  agent: string;
  usage: Usage;
}

const TIMEOUT_MS = 10 * 60_000;

const itemsSchema = z
  .array(z.object({ id: z.coerce.string().min(1).max(100), description: z.string().min(1) }))
  .max(100);
const answerSchema = z.object({
  refusal: z.string().nullish(),
  items: itemsSchema.optional(),
  // What any planner may answer.
  question: z.string().nullish(),
  contract: z.object({ tasks: itemsSchema }).nullish(),
  independent: z.boolean().optional(),
  same_schema: z.boolean().optional(),
  fails_alone: z.boolean().optional(),
  synthesis: z.enum(syntheses).optional(),
});
type Answer = z.infer<typeof answerSchema>;
type Judged = Answer & { items: Item[] };

/** The planner cuts a request that came with no items. It reads `commit`, if there is one. */
export async function cutRequest(
  runtime: Runtime,
  { run, request, commit }: { run: string; request: string; commit?: string },
  settings: Settings,
): Promise<Cut> {
  const { budget, reserveTokens } = settings;
  requireCover(budget, reserveTokens);
  const name = await defaultAgent(runtime, settings);
  await requireReady(runtime, name, settings);
  const agent = await runtime.keys.resolve(name, settings);
  const allowance = allowanceOf(budget);
  const signal = AbortSignal.any([runtime.session.bus.signal, allowance.signal]);
  const log = logFile(runtime.session.home, run, 'planner');
  const meter = newMeter(allowance.note);
  const answer = await JobWorktree.lend(runtime, settings, log, signal, async (jobTree) => {
    const ask = (cwd: string): ReturnType<typeof consult<Answer, Judged>> =>
      withWorkerSetup(
        {
          id: `${run}/cut`,
          role: 'planner',
          run,
          owner: 'leader',
          attempt: 1,
          pack: { stage: 'cut', goal: request },
          cwd,
          env: jobTree.env,
          log,
        },
        (setup) => {
          const text = prompt('map-cut', { request, reportFile: setup.reportFile });
          const call = { name, agent, setup, prompt: text, mayEdit: false, answers: [], meter, signal };
          return consult(runtime, { ...call, tools: () => [], timeoutMs: TIMEOUT_MS }, answerSchema, async (report) =>
            judge(report),
          );
        },
      );
    return commit ? ask((await jobTree.open({ base: commit, filesOnly: true })).dir) : withEmptyFolder(run, ask);
  });
  // With no run to count it in, this is the only word of what was spent.
  const stop = (code: string, why: string): TroupeError => {
    const tokens = tokensOf(meter.total);
    return new TroupeError(
      code,
      tokens > 0 ? `${why}\nThe planner spent ${tokens.toLocaleString('en-US')} tokens.` : why,
    );
  };
  if ('verdict' in answer) {
    const cause = allowance.signal.aborted ? 'The budget is spent.' : answer.verdict.reason;
    throw stop('no-plan', `The request could not be cut into items. ${cause ?? ''}`);
  }
  const {
    refusal,
    question,
    items,
    independent,
    same_schema: sameSchema,
    fails_alone: failsAlone,
    synthesis,
  } = answer.result;
  if (refusal) throw stop('not-a-map', `This is not fanned out: ${refusal}\nUse \`troupe delegate "request"\`.`);
  if (items.length === 0) throw stop('no-plan', `The planner asks: ${question}\nPut the answer in your request.`);
  return { items, opinion: { independent, sameSchema, failsAlone }, synthesis, agent: name, usage: meter.total };
}

function judge(answer: Answer): { result: Judged } | { problem: string } {
  const items = answer.items ?? answer.contract?.tasks ?? [];
  const ids = new Set(items.map(({ id }) => id));
  if (ids.size < items.length) return { problem: 'Two items have one id.' };
  return ids.size > 0 || answer.refusal || answer.question
    ? { result: { ...answer, items } }
    : { problem: 'Give `items`, or a `refusal`.' };
}
