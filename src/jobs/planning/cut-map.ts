import { z } from 'zod';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { tokensOf, totalOf, type Usage } from '../../common/usage.js';
import { chainFor, withUnusable } from '../../machines/fallback.js';
import type { Proposal } from '../../machines/goal/protocol.js';
import { layOut } from '../../machines/map/lay-out.js';
import { type MapWishes, syntheses } from '../../machines/map/mode.js';
import { Plan } from '../../machines/plan.js';
import { afterPutOff, type Rota } from '../../machines/rota.js';
import type { RunView } from '../../views/run-view.js';
import { type Call, consult, type Judged, type Verdict } from '../shared/agent-call.js';
import type { JobWorkspace } from '../shared/job-workspace.js';
import { prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { propose } from './proposal.js';

const TIMEOUT_MS = 10 * 60_000;
const BUDGET_SPENT = 'The budget is spent.';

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

const flag = z.boolean().optional();
const cutSchema = z.object({
  items: itemsSchema,
  opinion: z.object({ independent: flag, sameSchema: flag, failsAlone: flag }),
  synthesis: z.enum(syntheses).optional(),
});
type Cut = z.infer<typeof cutSchema>;

/** What a goal's job leaves for the caller who waits: the cut, or the code of the error that ended it. */
const storedSchema = z.object({ cut: cutSchema.optional(), code: z.string().optional() });
const blobOf = (goal: string): string => `cut-${goal}`;

type Terms = Pick<Call, 'agent' | 'settings' | 'plan'> & { run: string; request: string; commit?: string };
type Means = Pick<Call, 'meter' | 'signal'> & { workspace: JobWorkspace };

/** A goal waits for the team's limits, where a caller who only asks for a plan gets an error. */
export class PutOff extends Error {
  constructor(readonly verdict: Verdict) {
    super(verdict.reason);
  }
}

/** The planner's own answer that it will not cut the request, which no other agent is asked to better. */
export class Declined extends TroupeError {}

/** For a caller who cannot wait: each agent of the chain is tried once. */
export async function cutAtOnce(
  runtime: Runtime,
  terms: Omit<Terms, 'agent' | 'plan'>,
  means: Means,
): Promise<{ cut: Cut; agent: string }> {
  const first = terms.settings.defaultAgent ?? '';
  const chain = chainFor(first, terms.settings);
  let rota: Rota | undefined;
  for (let agent = first; ; ) {
    try {
      return { cut: await cutRequest(runtime, { ...terms, agent }, means), agent };
    } catch (error) {
      const isPaused = error instanceof PutOff;
      const isStopped = means.signal.aborted || means.meter.signal.aborted;
      if (!isPaused && (agent === first || error instanceof Declined || isStopped)) throw error;
      const fault = isPaused ? error.verdict : { reason: messageOf(error), isUnusable: true };
      const after = afterPutOff(chain, rota, { ...fault, agent });
      rota = after.rota;
      const causes = rota?.paused.map(({ why }) => why).join(' ') ?? fault.reason;
      if (!after.next) throw uncut(withUnusable(causes, rota?.unusable), means.meter.total);
      runtime.session.notify(`${after.next.agent} plans in place of ${agent}. ${withUnusable(causes, rota?.unusable)}`);
      agent = after.next.agent;
    }
  }
}

/** The planner cuts a request that came with no items. It reads `commit`, if there is one. */
async function cutRequest(
  runtime: Runtime,
  { run, request, commit, ...terms }: Terms,
  { workspace, meter, signal }: Means,
): Promise<Cut> {
  const answer = await workspace.among({ id: run, commit, filesOnly: true }, (cwd) => {
    const pack = { stage: 'cut', goal: request };
    const call: Call = {
      ...terms,
      worker: {
        id: `${run}/cut`,
        role: 'planner',
        run,
        owner: 'leader',
        attempt: 1,
        pack,
        cwd,
        ...workspace.forWorker,
      },
      prompt: ({ reportFile }) => prompt('map-cut', { request, reportFile }),
      meter,
      timeoutMs: TIMEOUT_MS,
      signal,
    };
    return consult(runtime, call, answerSchema, judge);
  });
  if ('verdict' in answer && answer.verdict.outcome === 'paused') throw new PutOff(answer.verdict);
  if ('verdict' in answer) throw uncut(meter.signal.aborted ? BUDGET_SPENT : answer.verdict.reason, meter.total);
  const { refusal, question, items, synthesis, ...said } = answer.result;
  if (refusal)
    throw stop('not-a-map', `This is not fanned out: ${refusal}\nUse \`troupe delegate "request"\`.`, meter.total);
  if (items.length === 0)
    throw stop('no-plan', `The planner asks: ${question}\nPut the answer in your request.`, meter.total);
  const opinion = { independent: said.independent, sameSchema: said.same_schema, failsAlone: said.fails_alone };
  return { items, opinion, synthesis };
}

/** The draft of a goal that is a map. It needs no approval of the goal's, as the map's run asks for its own. */
export async function proposeMap(
  runtime: Runtime,
  plan: Plan,
  { request, wishes, call, agent }: { request: string; wishes: MapWishes; call: number; agent: string },
  means: Means,
): Promise<Proposal> {
  const { run, settings, stored } = plan;
  const keep = (outcome: z.infer<typeof storedSchema>): Promise<void> =>
    runtime.bus.blobs.put(blobOf(plan.id), outcome);
  const cut = await cutRequest(runtime, { run, request, commit: wishes.commit, agent, settings, plan }, means).catch(
    async (error: unknown) => {
      await keep({ code: codeOf(error) });
      throw error;
    },
  );
  await keep({ cut });
  const { decomposition, contract, mode } = layOut(request, cut, wishes, settings);
  const unapproved = decomposition.needs_approval && !wishes.yes;
  return propose(runtime, new Plan({ ...stored, mode, unapproved }), call, { contract, warnings: [] });
}

/** Throws what `cutRequest` would have, unless the goal `plan` has started its map. */
export async function storedCut({ bus }: Runtime, plan: string, { goal, spending }: RunView): Promise<Cut> {
  if (goal?.waitsFor === 'budget') throw uncut(BUDGET_SPENT, totalOf(spending));
  const { cut, code = 'no-plan' } = await bus.blobs
    .get(blobOf(plan), storedSchema)
    .catch((error: unknown) => (codeOf(error) === 'missing-record' ? storedSchema.parse({}) : Promise.reject(error)));
  if (cut && goal?.state === 'approved') return cut;
  throw new TroupeError(code, goal?.reason ?? '');
}

function uncut(cause: string | undefined, spent: Usage): TroupeError {
  return new TroupeError('no-plan', withCost(`The request could not be cut into items. ${cause ?? ''}`, spent));
}

function stop(code: string, why: string, spent: Usage): TroupeError {
  return new Declined(code, withCost(why, spent));
}

function withCost(why: string, spent: Usage): string {
  const tokens = tokensOf(spent);
  return tokens > 0 ? `${why}\nThe planner spent ${tokens.toLocaleString('en-US')} tokens.` : why;
}

function judge(answer: Answer): Judged<Answer & Pick<Cut, 'items'>> {
  const items = answer.items ?? answer.contract?.tasks ?? [];
  const ids = new Set(items.map(({ id }) => id));
  if (ids.size < items.length) return { problem: 'Two items have one id.' };
  return ids.size > 0 || answer.refusal || answer.question
    ? { result: { ...answer, items } }
    : { problem: 'Give `items`, or a `refusal`.' };
}
