import { z } from 'zod';
import { TroupeError } from '../../common/errors.js';
import type { Usage } from '../../common/usage.js';
import type { Settings } from '../../contract/model.js';
import type { Opinion } from '../../machines/map/conditions.js';
import type { Item } from '../../machines/map/decompose.js';
import { type Synthesis, syntheses } from '../../machines/map/mode.js';
import { withEmptyFolder } from '../errands/folder.js';
import { logFile } from '../logs.js';
import { defaultAgent, requireReady } from '../runs/staff.js';
import type { Runtime } from '../runtime.js';
import { consult, newMeter } from '../work/agent-call.js';
import { Bench } from '../work/bench.js';
import { prompt } from '../work/prompts.js';
import { withStation } from '../work/station.js';

export interface Cut {
  items: Item[];
  opinion: Opinion;
  synthesis?: Synthesis;
  agent: string;
  usage: Usage;
}

const TIMEOUT_MS = 10 * 60_000;

const answerSchema = z.object({
  refusal: z.string().nullish(),
  items: z
    .array(z.object({ id: z.coerce.string().min(1).max(100), description: z.string().min(1) }))
    .max(100)
    .default([]),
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
  const name = await defaultAgent(runtime, settings);
  await requireReady(runtime, name, settings);
  const agent = await runtime.keys.resolve(name, settings);
  const { signal } = runtime.session.bus;
  const log = logFile(runtime.session.home, run, 'planner');
  const meter = newMeter(() => {});
  const answer = await Bench.lend(runtime, settings, log, signal, async (bench) => {
    const ask = (cwd: string): ReturnType<typeof consult<Answer, Answer>> =>
      withStation(
        {
          id: `${run}/cut`,
          role: 'planner',
          run,
          owner: 'leader',
          attempt: 1,
          pack: { goal: request },
          cwd,
          env: bench.env,
          log,
        },
        (station) => {
          const text = prompt('map-cut', { request, reportFile: station.reportFile });
          const call = { name, agent, station, prompt: text, mayEdit: false, answers: [], meter, signal };
          return consult(runtime, { ...call, tools: () => [], timeoutMs: TIMEOUT_MS }, answerSchema, async (report) =>
            judge(report),
          );
        },
      );
    return commit ? ask((await bench.open({ base: commit })).dir) : withEmptyFolder(run, ask);
  });
  if ('verdict' in answer)
    throw new TroupeError('no-plan', `The request could not be cut into items. ${answer.verdict.reason ?? ''}`);
  const { refusal, items, independent, same_schema: sameSchema, fails_alone: failsAlone, synthesis } = answer.result;
  if (refusal)
    throw new TroupeError('not-a-map', `This is not fanned out: ${refusal}\nUse \`troupe delegate "request"\`.`);
  return { items, opinion: { independent, sameSchema, failsAlone }, synthesis, agent: name, usage: meter.total };
}

function judge(answer: Answer): { result: Answer } | { problem: string } {
  const ids = new Set(answer.items.map(({ id }) => id));
  if (ids.size < answer.items.length) return { problem: 'Two items have one id.' };
  return ids.size > 0 || answer.refusal ? { result: answer } : { problem: 'Give `items`, or a `refusal`.' };
}
