import { z } from 'zod';
import { announcement } from '../../actors/effects.js';
import type { Job } from '../../actors/job.js';
import { noAgentError } from '../../agents/choose.js';
import { nameOf } from '../../bus/subjects.js';
import { clip, LONGEST } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { readSettingsFile } from '../../contract/settings.js';
import { chainFor } from '../../machines/fallback.js';
import { nextOf } from '../../machines/rota.js';
import { isAgent, type Letter } from '../../machines/talk/letter.js';
import { TAKEN, type Taken, takenSchema } from '../../machines/talk/taken.js';
import {
  asksPersonItself,
  questionId,
  type ThinkOrder,
  type Thought,
  thoughtSchema,
} from '../../machines/talk/thought.js';
import { enrolRemotes } from '../../session/remote-members.js';
import type { Note } from '../../store/memory/notes.js';
import { Letters, ThinkingCosts, Waits } from '../../store/thinking.js';
import { JobProgress, Meter, spendingSchema } from '../shared/meter.js';
import type { Runtime } from '../shared/runtime.js';
import { chooseAgent } from './choose-agent.js';
import { relay, sendingSchema } from './relay.js';

const EXCERPT = 1000;

export const progressSchema = spendingSchema.extend({
  dispatched: z.record(z.string(), z.string()).default({}),
  steered: takenSchema.shape.steered.default([]),
  /** The member's word on whether a person's message holds beyond the work at hand. */
  isLasting: z.boolean().optional(),
  /** How far a remote member's letter has come. */
  sending: sendingSchema.optional(),
  /** Stored before the letter is removed, so that a crash between the two loses neither. */
  thought: thoughtSchema.optional(),
});

/** A member deals with the next of its letters. */
export function think(runtime: Runtime, job: Job<ThinkOrder>): Promise<Thought> {
  return new Thinking(runtime, job).run();
}

class Thinking {
  private readonly member: string;
  private readonly letters: Letters;
  private readonly progress: JobProgress<z.infer<typeof progressSchema>>;

  constructor(
    private readonly runtime: Runtime,
    private readonly job: Job<ThinkOrder>,
  ) {
    this.member = nameOf(job.owner.address);
    this.letters = new Letters(runtime.session.bus.store, this.member);
    this.progress = new JobProgress(job, progressSchema);
  }

  async run(): Promise<Thought> {
    const { member, letters, job } = this;
    const { store } = this.runtime.session.bus;
    if (job.resumed) await new Waits(store).clear(member);
    const thought = this.progress.value.thought ?? (await this.consider());
    await this.progress.save({ thought });
    if (thought.spent) await new ThinkingCosts(store).add(member, job.name, thought.spent.usage);
    if (thought.outcome === 'paused') return thought;
    if (thought.letter?.id) await letters.remove(thought.letter.id);
    await letters.remove(job.input.n);
    return thought;
  }

  private async consider(): Promise<Thought> {
    const { member, job } = this;
    const letter = await this.open();
    if (!letter) return { outcome: 'considered' };
    const thought = await this.weigh(letter).catch(failure);
    job.signal.throwIfAborted();
    const { text = '' } = thought;
    const outcome = isGivenUp(thought, job.input) ? 'failed' : thought.outcome;
    if (outcome === 'asks' && asksPersonItself(letter)) {
      const answers = [...letter.answers, { question: text, answer: '' }];
      await this.letters.put(questionId(member, job.input.n), { ...letter, answers });
    }
    if ((outcome === 'no-agent' || outcome === 'failed') && isAgent(letter.from)) await this.keep(letter);
    // After a pause or a person's answer, it has this letter again.
    if (outcome !== 'paused' && outcome !== 'asks' && !isAgent(letter.from)) await this.conclude(letter);
    return { ...thought, outcome, letter: { ...letter, text: letter.text.slice(0, EXCERPT), answers: [] } };
  }

  /** A remote member's reply is marked as an outsider's. A person's answer stands for the letter that waited for it. */
  private async open(): Promise<Letter | undefined> {
    const letter = await this.letters.get(this.job.input.n);
    if (letter?.type === 'reply' && (await this.runtime.roster.get(nameOf(letter.from)))?.isRemote)
      return { ...letter, fromOutside: true };
    if (letter?.type !== 'answer') return letter;
    const waiting = await this.letters.get(letter.id ?? '');
    const question = waiting?.answers.at(-1)?.question;
    if (!waiting || question === undefined) return undefined;
    const text = `Asked "${question}", a person answered: ${letter.text}`;
    await this.runtime.memory.keep(this.member, [text], { source: 'person', byPerson: true });
    return { ...waiting, id: letter.id, answers: [...waiting.answers.slice(0, -1), { question, answer: letter.text }] };
  }

  /** A person's words are kept whatever comes of them, unless they were about the work at hand. */
  private async conclude(letter: Letter): Promise<void> {
    if (letter.type !== 'message' && letter.type !== 'reply') return;
    const { steered, dispatched, isLasting } = this.progress.value;
    const runs = Object.values(dispatched);
    const note = (isLasting ?? steered.length + runs.length === 0) ? await this.keep(letter) : undefined;
    const taken: Taken = { member: this.member, steered, dispatched: runs, note: note?.id };
    const event = { ...announcement({ type: TAKEN, ...taken }), thread: letter.thread };
    await this.runtime.session.sender.perform({ address: this.job.owner.address }, event);
  }

  private async keep({ type, from, text, fromOutside }: Letter): Promise<Note | undefined> {
    if ((type !== 'message' && type !== 'reply') || text.trim() === '' || fromOutside) return undefined;
    const origin = { source: `message from ${nameOf(from)}`, byPerson: !isAgent(from) };
    return (await this.runtime.memory.keep(this.member, [text], origin))[0];
  }

  /** By troupe.yaml as it is now, whatever a run's settings say. */
  private async isRemote(): Promise<boolean> {
    const { session, roster } = this.runtime;
    const isListed = async (): Promise<boolean> => (await roster.get(this.member))?.isRemote === true;
    const { remotes } = await readSettingsFile(session.home.root);
    if (!remotes.some(({ name }) => name === this.member) && !(await isListed())) return false;
    await enrolRemotes(session);
    return isListed();
  }

  private async weigh(letter: Letter): Promise<Thought> {
    const { runtime, job, member, progress } = this;
    const { agent: own, settings, plan } = await chooseAgent(runtime, member, letter);
    const cap = settings.threadCap;
    if (letter.hops >= cap && letter.hops > 0)
      return {
        outcome: 'capped',
        text: `The thread between ${nameOf(letter.from)} and ${member} has reached its cap of ${cap} replies.`,
      };
    if (await this.isRemote()) {
      // Its agent is shown no notes, so a person's words to it become none.
      await progress.save({ isLasting: false });
      return relay(runtime, { job, member, letter, progress });
    }
    if (!own) return { outcome: 'no-agent', text: noAgentError().message };
    const chain = chainFor(own, settings);
    const agent = nextOf(chain, job.input.rota)?.agent ?? own;

    const meter = new Meter(progress);
    if (letter.serves && plan) await meter.holdToRun(runtime, plan);
    else meter.holdTo({ ...settings, budget: { ...settings.budget, ...letter.budget } });
    const { deliberate } = await import('./deliberate.js');
    const thought = await deliberate({
      runtime,
      job,
      member,
      letter,
      own,
      agent,
      settings,
      plan,
      meter,
      progress,
    }).catch(failure);
    const spent = { agent, usage: await meter.close() };
    // Its own agent will come back, so a fallback's failure is only a reason to wait.
    if (thought.outcome === 'failed' && agent !== own && !meter.signal.aborted)
      return { ...thought, outcome: 'paused', isUnusable: true, chain, spent };
    return { ...thought, spent, ...(thought.outcome === 'paused' && { chain }) };
  }
}

/** Only a fault of its own agent ends a letter, and only where no fallback is left to try. */
function isGivenUp(
  { outcome, provider, chain: [own, ...fallbacks] = [], spent }: Thought,
  { mayPause, rota }: ThinkOrder,
): boolean {
  return (
    outcome === 'paused' && provider !== undefined && !mayPause && own === spent?.agent && !nextOf(fallbacks, rota)
  );
}

function failure(error: unknown): Thought {
  return { outcome: 'failed', text: clip(messageOf(error), LONGEST.reason) };
}
