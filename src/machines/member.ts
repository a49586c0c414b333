import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { z } from 'zod';
import { envelopeOf, perform, startJob } from '../actors/effects.js';
import { setAside } from '../actors/mail.js';
import { memberAddress } from '../bus/subjects.js';
import { digest } from '../common/slug.js';
import { changeOf } from './fallback.js';
import { ASK_AGAIN_MS, beginWait, heldSchema, resumedSchema } from './limits/protocol.js';
import { afterPutOff, afterResumed, awaitedIn, rotaSchema } from './rota.js';
import { jobFailedSchema, message } from './step.js';
import {
  AWAITED,
  isAgent,
  type Letter,
  MEMBERS_SCOPE,
  messageSchema,
  personsAnswerSchema,
  proposalSchema,
  questionSchema,
  replySchema,
  threadOf,
} from './talk/letter.js';
import { settle } from './talk/questions.js';
import {
  actOn,
  charge,
  putOffSchema,
  showAgentChange,
  showPause,
  type ThinkOrder,
  type Thought,
  thoughtSchema,
} from './talk/thought.js';

export const memberMailSchema = z.discriminatedUnion('type', [
  messageSchema,
  questionSchema,
  proposalSchema,
  replySchema,
  personsAnswerSchema,
  message('shelve.done', { job: z.string() }),
  message('think.done', { job: z.string(), ...thoughtSchema.shape }),
  heldSchema,
  resumedSchema,
  jobFailedSchema,
]);

/** Letters are numbered as they come and kept outside the state, which is therefore small however many wait. */
export const memberStateSchema = z.object({
  name: z.string(),
  received: z.number(),
  dealt: z.number(),
  /** Those that are not stored yet. */
  unshelved: z.array(z.number()),
  /** How often the letter in hand has been put off, and the last time. */
  pauses: z.number(),
  putOff: putOffSchema.optional(),
  /** How many of those times were a fallback's, and which agents cannot have it now. */
  ofFallbacks: z.number().optional(),
  rota: rotaSchema.optional(),
  /** The hops of each of the latest threads with agents, for senders that do not count. */
  threads: z.array(z.tuple([z.string(), z.number()])),
});
type Member = z.infer<typeof memberStateSchema>;

const THREADS_KEPT = 50;
/** Nobody can cancel a letter, so it fails at the provider's next fault. */
const MOST_PAUSES = 8;

const thinking = ({ dealt, pauses }: Member): string => `think-${dealt + 1}-${pauses}`;
const passedOn = ({ rota }: Member, { chain = [], spent, text, ...fault }: Thought): ReturnType<typeof afterPutOff> =>
  afterPutOff(chain, rota, { ...fault, agent: spent?.agent ?? '', reason: text });
const shelving = (n: number): string => `shelve-${n}`;

/** The built-in member between tasks: it thinks about one letter at a time. Each of its tasks is a part of it. */
export const memberMachine = setup({
  types: {} as { context: Member; input: { name: string }; events: z.infer<typeof memberMailSchema> },
  guards: {
    hasLetter: ({ context: { received, dealt, unshelved } }) => dealt < received && !unshelved.includes(dealt + 1),
    isNews: ({ event }) =>
      event.type === 'reply' && event.status === undefined && !envelopeOf(event)?.thread?.startsWith(AWAITED),
    isFromPerson: ({ event }) => envelopeOf(event)?.from === 'user',
    isThisThought: ({ context, event }) => 'job' in event && event.job === thinking(context),
    wasPutOff: ({ context, event }) =>
      event.type === 'think.done' && event.job === thinking(context) && event.outcome === 'paused',
    hasStandIn: ({ context, event }) =>
      event.type === 'think.done' &&
      event.job === thinking(context) &&
      event.outcome === 'paused' &&
      passedOn(context, event).next !== undefined,
  },
  delays: { pause: ASK_AGAIN_MS },
  actions: {
    shelve: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, ['message', 'question', 'proposal', 'reply', 'answer']);
      const envelope = envelopeOf(event);
      if (!envelope) return;
      const { from } = envelope;
      const thread = threadOf(envelope);
      const key = digest(thread);
      const [, before = -2] = context.threads.find(([known]) => known === key) ?? [];
      const counted = ('hops' in event ? event.hops : undefined) ?? before + 2;
      const hops = isAgent(from) ? Math.max(counted, before + 1) : -1;
      const n = context.received + 1;
      const letter: Letter = { ...event, from, thread, hops, answers: [] };
      enqueue.assign({ received: n, unshelved: [...context.unshelved, n] });
      if (isAgent(from)) {
        const others = context.threads.filter(([known]) => known !== key);
        enqueue.assign({ threads: [...others.slice(1 - THREADS_KEPT), [key, hops]] });
      }
      const order = { name: shelving(n), type: 'shelve', scope: MEMBERS_SCOPE, input: { n, letter } };
      enqueue((args) => perform(args, startJob(order), event.type === 'answer' ? settle(event.id) : []));
    }),
    noteShelved: assign(({ context, event }) => ({
      unshelved: context.unshelved.filter((n) => !('job' in event) || event.job !== shelving(n)),
    })),
    think: (args) => {
      const { dealt, pauses, ofFallbacks = 0, rota } = args.context;
      const input: ThinkOrder = { n: dealt + 1, mayPause: pauses - ofFallbacks < MOST_PAUSES, rota };
      perform(args, startJob({ name: thinking(args.context), type: 'think', scope: MEMBERS_SCOPE, input }));
    },
    act: (args) => {
      const { context, event } = args;
      assertEvent(event, 'think.done');
      perform(args, charge(context.name, event.job, event), actOn(context.name, context.dealt + 1, event));
    },
    putOff: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'think.done');
      const { letter, provider, spent, chain } = event;
      const putOff = { agent: spent?.agent ?? '', provider, from: letter?.from ?? '', thread: letter?.thread };
      const { name, pauses, ofFallbacks = 0 } = context;
      const { rota, next } = passedOn(context, event);
      const change = next && changeOf('member', putOff.agent, next, rota?.unusable);
      const wasFallback = chain !== undefined && chain[0] !== putOff.agent;
      enqueue.assign({ pauses: pauses + 1, putOff, rota, ...(wasFallback && { ofFallbacks: ofFallbacks + 1 }) });
      enqueue((args) =>
        perform(args, charge(name, event.job, event), change ? showAgentChange(name, event, change) : []),
      );
    }),
    askWhyPaused: (args, { lift }: { lift: boolean }) => {
      const { name, putOff = { agent: '' }, rota } = args.context;
      const waiter = { address: memberAddress(name) };
      perform(
        args,
        awaitedIn(rota, putOff).map((each) => beginWait({ waiter, ...each, lift })),
      );
    },
    noteResumed: assign(({ context, event }) => {
      assertEvent(event, 'provider.resumed');
      return { rota: afterResumed(context.rota, event.agent) };
    }),
    noteAsker: assign(({ context: { putOff }, event }) => {
      const envelope = envelopeOf(event);
      return putOff && envelope ? { putOff: { ...putOff, from: envelope.from, thread: threadOf(envelope) } } : {};
    }),
    showPause: (args) => {
      assertEvent(args.event, 'limits.held');
      perform(args, showPause(args.context.name, args.context.putOff, args.event));
    },
    setAside: (args) => {
      assertEvent(args.event, 'job.failed');
      perform(args, setAside(memberAddress(args.context.name), args.event.message));
    },
    nextLetter: assign(({ context }) => ({
      dealt: context.dealt + 1,
      pauses: 0,
      putOff: undefined,
      ofFallbacks: undefined,
      rota: undefined,
    })),
  },
}).createMachine({
  id: 'member',
  context: ({ input: { name } }) => ({
    name,
    received: 0,
    dealt: 0,
    unshelved: [],
    pauses: 0,
    threads: [],
  }),
  initial: 'idle',
  on: {
    message: { actions: 'shelve' },
    question: { actions: 'shelve' },
    proposal: { actions: 'shelve' },
    answer: { actions: 'shelve' },
    reply: { guard: 'isNews', actions: 'shelve' },
    'shelve.done': { actions: 'noteShelved' },
    'job.failed': { actions: ['setAside', 'noteShelved'] },
  },
  states: {
    idle: { always: { guard: 'hasLetter', target: 'thinking' } },
    thinking: {
      entry: 'think',
      on: {
        'think.done': [
          { guard: 'hasStandIn', target: 'thinking', reenter: true, actions: 'putOff' },
          { guard: 'wasPutOff', target: 'paused', actions: 'putOff' },
          { guard: 'isThisThought', target: 'idle', actions: ['act', 'nextLetter'] },
        ],
        'job.failed': { guard: 'isThisThought', target: 'idle', actions: ['setAside', 'nextLetter'] },
      },
    },
    paused: {
      entry: { type: 'askWhyPaused', params: { lift: false } },
      after: { pause: { target: 'paused', reenter: true } },
      on: {
        'limits.held': { actions: 'showPause' },
        'provider.resumed': { target: 'thinking', actions: 'noteResumed' },
        message: {
          guard: 'isFromPerson',
          actions: ['shelve', 'noteAsker', { type: 'askWhyPaused', params: { lift: true } }],
        },
        question: {
          guard: 'isFromPerson',
          actions: ['shelve', 'noteAsker', { type: 'askWhyPaused', params: { lift: true } }],
        },
      },
    },
  },
});
