import { assign, type PromiseActorLogic, setup } from 'xstate';
import { provided } from '../leaf.js';
import type { StepReport } from '../step.js';
import { afterConsent, due } from './due.js';
import type { Facts } from './judge.js';
import { afterReproduction, afterSettling, type Ran } from './outcomes.js';
import type { Decision, Directive, Progress } from './progress.js';

export type Ending = Pick<StepReport, 'outcome'> & Partial<StepReport>;

interface Coordination {
  facts: Facts;
  progress: Progress;
  directive?: Directive;
  ending: Ending;
}

export type CoordinationEffects = {
  askCoordinator: PromiseActorLogic<{ result: Decision } | { verdict: Ending }, Progress>;
  /** Runs a command on the work so far. */
  run: PromiseActorLogic<Ran, string>;
  /** Stores the plan of a round's leaves. */
  planRound: PromiseActorLogic<{ leaves: string; paths: string[] }, { progress: Progress } & DirectiveOf<'dispatch'>>;
};

export type DirectiveOf<Do extends Directive['do']> = Extract<Directive, { do: Do }>;

/** For a state that only this directive leads to. */
const directiveOf = <Do extends Directive['do']>({ directive }: Coordination, _: Do): DirectiveOf<Do> =>
  directive as DirectiveOf<Do>;

/** Takes a delegated task from the end of one round to the start of the next, or to its end. It lives inside one job. */
export const coordinationMachine = setup({
  types: {} as {
    context: Coordination;
    input: Pick<Coordination, 'facts' | 'progress'>;
    output: Pick<Coordination, 'progress' | 'ending'>;
  },
  actors: { askCoordinator: provided(), run: provided(), planRound: provided() } as CoordinationEffects,
  guards: { directiveIs: ({ context }, name: Directive['do']) => context.directive?.do === name },
  actions: {
    applyRules: assign(({ context: { directive, progress } }) => (directive ? {} : (due(progress) ?? {}))),
    noteCheck: assign(({ context }, ran: Ran) => ({
      directive: undefined,
      progress:
        context.directive?.do === 'settle'
          ? afterSettling(context.progress, context.directive.settlement, ran)
          : afterReproduction(context.progress, directiveOf(context, 'reproduce').command, ran),
    })),
    nextRound: assign({ progress: ({ context: { progress } }) => ({ ...progress, rounds: progress.rounds + 1 }) }),
    endRound: assign(({ context }, { leaves, paths }: { leaves: string; paths: string[] }) => {
      const { phase, dispatches } = directiveOf(context, 'dispatch');
      const progress = { ...context.progress, pending: { plan: leaves, phase, dispatches } };
      return { progress, ending: { ...context.ending, leaves, paths } };
    }),
    endWithQuestion: assign({
      ending: ({ context }): Ending => ({ outcome: 'asks', reason: directiveOf(context, 'ask').question }),
    }),
    endBlocked: assign({
      ending: ({ context }): Ending => ({ outcome: 'blocked', reason: directiveOf(context, 'block').reason }),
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
        { guard: { type: 'directiveIs', params: 'reproduce' }, target: 'checking' },
        { guard: { type: 'directiveIs', params: 'settle' }, target: 'checking' },
        { guard: { type: 'directiveIs', params: 'dispatch' }, target: 'dispatching' },
        { guard: { type: 'directiveIs', params: 'ask' }, target: 'ended', actions: 'endWithQuestion' },
        { guard: { type: 'directiveIs', params: 'block' }, target: 'ended', actions: 'endBlocked' },
        { guard: { type: 'directiveIs', params: 'finish' }, target: 'ended' },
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
          context.directive?.do === 'settle'
            ? context.directive.settlement.check
            : directiveOf(context, 'reproduce').command,
        onDone: { target: 'deciding', actions: { type: 'noteCheck', params: ({ event }) => event.output } },
      },
    },
    dispatching: {
      entry: 'nextRound',
      invoke: {
        src: 'planRound',
        input: ({ context }) => ({ progress: context.progress, ...directiveOf(context, 'dispatch') }),
        onDone: { target: 'ended', actions: { type: 'endRound', params: ({ event }) => event.output } },
      },
    },
    ended: { type: 'final' },
  },
});
