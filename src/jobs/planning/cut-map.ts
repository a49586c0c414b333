import { z } from 'zod';
import { TroupeError } from '../../common/errors.js';
import { tokensOf, type Usage } from '../../common/usage.js';
import type { Settings } from '../../contract/model.js';
import type { Opinion } from '../../machines/map/conditions.js';
import type { Item } from '../../machines/map/decompose.js';
import { type Synthesis, syntheses } from '../../machines/map/mode.js';
import { logFile } from '../../store/home.js';
import { type Call, consult, type Judged } from '../shared/agent-call.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import { Meter } from '../shared/meter.js';
import { prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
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

/** The planner cuts a request that came with no items. It reads `commit`, if there is one. */
export async function cutRequest(
  runtime: Runtime,
  { run, request, commit }: { run: string; request: string; commit?: string },
  settings: Settings,
): Promise<Cut> {
  const meter = new Meter();
  meter.holdTo(settings);
  const name = await defaultAgent(runtime, settings);
  await requireReady(runtime, name, settings);
  const { signal } = runtime.bus;
  const log = logFile(runtime.session.home, run, 'planner');
  const answer = await JobWorkspace.lend(runtime, settings, log, signal, (workspace) =>
    workspace.among({ id: run, commit, filesOnly: true }, (cwd) => {
      const pack = { stage: 'cut', goal: request };
      const call: Call = {
        agent: name,
        settings,
        worker: {
          id: `${run}/cut`,
          role: 'planner',
          run,
          owner: 'leader',
          attempt: 1,
          pack,
          cwd,
          env: workspace.env,
          log,
        },
        prompt: ({ reportFile }) => prompt('map-cut', { request, reportFile }),
        meter,
        timeoutMs: TIMEOUT_MS,
        signal,
      };
      return consult(runtime, call, answerSchema, judge);
    }),
  );
  // With no run to count it in, this is the only word of what was spent.
  const stop = (code: string, why: string): TroupeError => {
    const tokens = tokensOf(meter.total);
    return new TroupeError(
      code,
      tokens > 0 ? `${why}\nThe planner spent ${tokens.toLocaleString('en-US')} tokens.` : why,
    );
  };
  if ('verdict' in answer) {
    const cause = meter.signal.aborted ? 'The budget is spent.' : answer.verdict.reason;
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

function judge(answer: Answer): Judged<Answer & { items: Item[] }> {
  const items = answer.items ?? answer.contract?.tasks ?? [];
  const ids = new Set(items.map(({ id }) => id));
  if (ids.size < items.length) return { problem: 'Two items have one id.' };
  return ids.size > 0 || answer.refusal || answer.question
    ? { result: { ...answer, items } }
    : { problem: 'Give `items`, or a `refusal`.' };
}
