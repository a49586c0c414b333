import { assign, type PromiseActorLogic, setup } from 'xstate';
import { provided } from '../leaf.js';
import type { StepReport } from '../step.js';
import { afterConsent, due } from './due.js';
import type { Facts } from './judge.js';
import { afterReproduction, afterSettling, type Ran } from './outcomes.js';
import type { Act, Decision, Progress } from './progress.js';

export type Ending = Pick<StepReport, 'outcome'> & Partial<StepReport>;

interface Coordination {
  facts: Facts;
  progress: Progress;
  act?: Act;
  ending: Ending;
}

export type CoordinationEffects = {
  askCoordinator: PromiseActorLogic<{ result: Decision } | { verdict: Ending }, Progress>;
  /** Runs a command on the work so far. */
  run: PromiseActorLogic<Ran, string>;
  /** Stores the plan of a round's leaves. */
  planRound: PromiseActorLogic<{ leaves: string; paths: string[] }, { progress: Progress } & ActOf<'dispatch'>>;
};

export type ActOf<Do extends Act['do']> = Extract<Act, { do: Do }>;

/** For a state that only this act leads to. */
const actOf = <Do extends Act['do']>({ act }: Coordination, _: Do): ActOf<Do> => act as ActOf<Do>;

/** Takes a delegated task from the end of one round to the start of the next, or to its end. It lives inside one job. */
export const coordinationMachine = setup({
  types: {} as {
    context: Coordination;
    input: Pick<Coordination, 'facts' | 'progress'>;
    output: Pick<Coordination, 'progress' | 'ending'>;
  },
  actors: { askCoordinator: provided(), run: provided(), planRound: provided() } as CoordinationEffects,
  guards: { actIs: ({ context }, name: Act['do']) => context.act?.do === name },
  actions: {
    applyRules: assign(({ context: { act, progress } }) => (act ? {} : (due(progress) ?? {}))),
    noteCheck: assign(({ context }, ran: Ran) => ({
      act: undefined,
      progress:
        context.act?.do === 'settle'
          ? afterSettling(context.progress, context.act.settlement, ran)
          : afterReproduction(context.progress, actOf(context, 'reproduce').command, ran),
    })),
    nextRound: assign({ progress: ({ context: { progress } }) => ({ ...progress, rounds: progress.rounds + 1 }) }),
    endRound: assign(({ context }, { leaves, paths }: { leaves: string; paths: string[] }) => {
      const { phase, dispatches } = actOf(context, 'dispatch');
      const progress = { ...context.progress, pending: { plan: leaves, phase, dispatches } };
      return { progress, ending: { ...context.ending, leaves, paths } };
    }),
    endWithQuestion: assign({
      ending: ({ context }): Ending => ({ outcome: 'asks', reason: actOf(context, 'ask').question }),
    }),
    endBlocked: assign({
      ending: ({ context }): Ending => ({ outcome: 'blocked', reason: actOf(context, 'block').reason }),
    }),
  },
}).createMachine({
  id: 'coordination',
  context: ({ input: { facts, progress } }) => ({
    facts,
    ...afterConsent(progress, facts),
    ending: { outcome: 'passed' },
  }),
  output: ({ context }) => context,
  initial: 'deciding',
  states: {
    deciding: {
      entry: 'applyRules',
      always: [
        { guard: { type: 'actIs', params: 'reproduce' }, target: 'checking' },
        { guard: { type: 'actIs', params: 'settle' }, target: 'checking' },
        { guard: { type: 'actIs', params: 'dispatch' }, target: 'dispatching' },
        { guard: { type: 'actIs', params: 'ask' }, target: 'ended', actions: 'endWithQuestion' },
        { guard: { type: 'actIs', params: 'block' }, target: 'ended', actions: 'endBlocked' },
        { guard: { type: 'actIs', params: 'finish' }, target: 'ended' },
        { target: 'consulting' },
      ],
    },
    consulting: {
      invoke: {
        src: 'askCoordinator',
        input: ({ context }) => context.progress,
        onDone: [
          {
            guard: ({ event }) => 'result' in event.output,
            target: 'deciding',
            actions: assign(({ event: { output } }) => ('result' in output ? output.result : {})),
          },
          {
            target: 'ended',
            actions: assign(({ event: { output } }) => ('verdict' in output ? { ending: output.verdict } : {})),
          },
        ],
      },
    },
    checking: {
      invoke: {
        src: 'run',
        input: ({ context }) =>
          context.act?.do === 'settle' ? context.act.settlement.check : actOf(context, 'reproduce').command,
        onDone: { target: 'deciding', actions: { type: 'noteCheck', params: ({ event }) => event.output } },
      },
    },
    dispatching: {
      entry: 'nextRound',
      invoke: {
        src: 'planRound',
        input: ({ context }) => ({ progress: context.progress, ...actOf(context, 'dispatch') }),
        onDone: { target: 'ended', actions: { type: 'endRound', params: ({ event }) => event.output } },
      },
    },
    ended: { type: 'final' },
  },
});
