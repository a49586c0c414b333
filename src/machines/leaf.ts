import { assign, fromPromise, type PromiseActorLogic, setup } from 'xstate';
import { withDenials } from '../common/access.js';
import { codeOf, messageOf } from '../common/errors.js';
import type { Pack } from '../contract/pack.js';
import { summariseFailure } from '../evidence/describe.js';
import type { Evidence } from '../evidence/evidence.js';
import { type StepReport, stepReport, type Work } from './step.js';

/** How the worker stopped. Its word on its own work is not among this: the checks decide. */
export interface Stop {
  /** Set where there is no point in checking its files. */
  verdict?: Pick<StepReport, 'outcome' | 'reason' | 'provider'>;
  /** What running it showed: a command's exit, a function's result. */
  evidence: Evidence[];
  summary?: string;
  /** What went wrong with its agent, where its files may be good all the same. */
  trouble?: string;
  remaining?: string[];
  /** It says that a steer goes against a check. If they then fail, no other worker could do better. */
  isTorn?: boolean;
  /** Of the paths that it asked for, those that its owner may claim, and why not the others. */
  claims?: { paths: string[]; finished: boolean; refusals: string[] };
}

/** What an earlier leaf for this attempt had reached when its host stopped. */
export interface Reached {
  started?: boolean;
  stop?: Stop;
  work?: Work;
  checking?: boolean;
}

export interface LeafInput {
  pack: Pack;
  sideEffect: boolean;
  mustChange: boolean;
  skipWork: boolean;
  reached: Reached;
}

interface Leaf extends LeafInput {
  stop: Stop;
  work?: Work;
  report: StepReport;
}

export type LeafEffects = {
  /** Makes the worktree, with the files that the leaf starts from. */
  prepare: PromiseActorLogic<void, undefined>;
  work: PromiseActorLogic<Stop, undefined>;
  /** Makes a commit of what the worker left. A task with no files has none. */
  record: PromiseActorLogic<Work | undefined, Stop>;
  check: PromiseActorLogic<Evidence[], Work | undefined>;
};

const TORN = 'It cannot both follow its steers and pass its checks, which only `troupe amend` changes.';

export const provided = <Output, Input>(): PromiseActorLogic<Output, Input> =>
  fromPromise<Output, Input>(() => Promise.reject(new Error('The machine was given no way to do this.')));

/** One attempt at one pack. It keeps nothing, and ends when its evidence is delivered. */
export const leafMachine = setup({
  types: {} as { context: Leaf; input: LeafInput; output: StepReport },
  actors: { prepare: provided(), work: provided(), record: provided(), check: provided() } as LeafEffects,
  guards: {
    wasCutOff: ({ context: { sideEffect, reached } }) =>
      sideEffect && (reached.checking === true || (reached.started === true && !reached.stop)),
    hadProduced: ({ context }) => context.reached.stop !== undefined,
    skipsWork: ({ context }) => context.skipWork,
    wantsPaths: ({ context: { stop } }) =>
      Boolean(stop.claims?.paths.length) && (!stop.verdict || stop.verdict.outcome === 'failed'),
    hasVerdict: ({ context }) => context.stop.verdict !== undefined,
    changedNothing: ({ context }) => context.mustChange && context.work?.changed !== true,
  },
  actions: {
    conclude: assign(({ context: { stop, work } }, more: Pick<StepReport, 'outcome'> & Partial<StepReport>) => {
      const { evidence, summary, remaining, claims, trouble } = stop;
      const refused =
        more.outcome === 'failed' && claims?.refusals.length
          ? ` It asked for paths that it cannot have: ${claims.refusals.join('; ')}.`
          : '';
      // First, since a terminal cuts a long reason.
      const cause = more.outcome === 'failed' && trouble ? `${trouble}\n` : '';
      const sandbox = evidence.find((item) => item.kind === 'worker')?.sandbox;
      const reason = more.reason === undefined ? undefined : withDenials(cause + more.reason + refused, sandbox);
      return {
        report: stepReport(more.outcome, {
          summary,
          remaining,
          work,
          ...more,
          reason,
          evidence: [...evidence, ...(more.evidence ?? [])],
        }),
      };
    }),
  },
}).createMachine({
  id: 'leaf',
  context: ({ input }) => ({
    ...input,
    stop: input.reached.stop ?? { evidence: [] },
    work: input.reached.work,
    report: stepReport('stopped'),
  }),
  output: ({ context }) => context.report,
  initial: 'spawned',
  states: {
    spawned: {
      always: [
        { guard: 'wasCutOff', target: 'delivered', actions: { type: 'conclude', params: { outcome: 'cut-off' } } },
        { guard: 'hadProduced', target: 'produced' },
        { target: 'preparing' },
      ],
    },
    preparing: {
      invoke: {
        src: 'prepare',
        onDone: [{ guard: 'skipsWork', target: 'recording' }, { target: 'working' }],
        onError: {
          target: 'delivered',
          actions: {
            type: 'conclude',
            params: ({ event }) => ({ outcome: 'hopeless', reason: messageOf(event.error) }),
          },
        },
      },
    },
    working: {
      invoke: {
        src: 'work',
        onDone: { target: 'recording', actions: assign({ stop: ({ event }) => event.output }) },
        // Whatever went wrong, the files are saved.
        onError: {
          target: 'recording',
          actions: assign({
            stop: ({ event }) => ({ evidence: [], verdict: { outcome: 'hopeless', reason: messageOf(event.error) } }),
          }),
        },
      },
    },
    recording: {
      invoke: {
        src: 'record',
        input: ({ context }) => context.stop,
        onDone: { target: 'produced', actions: assign({ work: ({ event }) => event.output }) },
        onError: {
          target: 'delivered',
          actions: {
            type: 'conclude',
            // The next attempt gets a new worktree.
            params: ({ event: { error } }) => ({
              outcome: codeOf(error) === 'worktree-gone' ? 'failed' : 'hopeless',
              reason: messageOf(error),
            }),
          },
        },
      },
    },
    produced: {
      always: [
        {
          guard: 'wantsPaths',
          target: 'delivered',
          actions: {
            type: 'conclude',
            params: ({ context: { stop } }) => ({
              outcome: 'needs-paths',
              paths: stop.claims?.paths,
              finished: stop.claims?.finished,
            }),
          },
        },
        {
          guard: 'hasVerdict',
          target: 'delivered',
          actions: { type: 'conclude', params: ({ context }) => context.stop.verdict ?? { outcome: 'failed' } },
        },
        {
          guard: 'changedNothing',
          target: 'delivered',
          actions: { type: 'conclude', params: { outcome: 'failed', reason: 'The agent changed nothing.' } },
        },
        { target: 'checking' },
      ],
    },
    checking: {
      invoke: {
        src: 'check',
        input: ({ context }) => context.work,
        onDone: {
          target: 'delivered',
          actions: {
            type: 'conclude',
            params: ({ context: { stop }, event: { output: evidence } }) => {
              const reason = summariseFailure(evidence) ?? undefined;
              if (reason && stop.isTorn)
                return { outcome: 'hopeless', reason: `${TORN} Its worker says: ${stop.summary}\n${reason}`, evidence };
              return { outcome: reason ? 'failed' : 'passed', reason, evidence };
            },
          },
        },
        // A build or an install that the change broke.
        onError: {
          target: 'delivered',
          actions: { type: 'conclude', params: ({ event }) => ({ outcome: 'failed', reason: messageOf(event.error) }) },
        },
      },
    },
    delivered: { type: 'final' },
  },
});
