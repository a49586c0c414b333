import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { noAgentError } from '../../agents/choose.js';
import { nameOf } from '../../bus/subjects.js';
import { messageOf } from '../../common/errors.js';
import { noUsage, usageSchema } from '../../common/usage.js';
import { isAgent, type Letter } from '../../machines/talk/letter.js';
import {
  asksPersonItself,
  questionId,
  type ThinkOrder,
  type Thought,
  thoughtSchema,
} from '../../machines/talk/thought.js';
import { Letters } from '../../store/letters.js';
import { ThinkingCosts } from '../../store/thinking-costs.js';
import { Waits } from '../../store/waits.js';
import { allowanceIn, allowanceOf, requireCover } from '../shared/allowance.js';
import type { Runtime } from '../shared/runtime.js';
import { mindOf } from './choose-agent.js';

const EXCERPT = 1000;

const progressSchema = z.object({
  usage: usageSchema.default(noUsage),
  dispatched: z.record(z.string(), z.string()).default({}),
  /** Stored before the letter is removed, so that a crash between the two loses neither. */
  thought: thoughtSchema.optional(),
});
type Progress = z.infer<typeof progressSchema>;

/** A member deals with the next of its letters. */
export function think(runtime: Runtime, job: Job<ThinkOrder>): Promise<Thought> {
  return new Thinking(runtime, job).run();
}

class Thinking {
  private readonly member: string;
  private readonly letters: Letters;
  private progress: Progress;

  constructor(
    private readonly runtime: Runtime,
    private readonly job: Job<ThinkOrder>,
  ) {
    this.member = nameOf(job.owner.address);
    this.letters = new Letters(runtime.session.bus.store, this.member);
    this.progress = progressSchema.parse(job.progress ?? {});
  }

  async run(): Promise<Thought> {
    const { member, letters, job } = this;
    const { store } = this.runtime.session.bus;
    if (job.resumed) await new Waits(store).clear(member);
    const thought = this.progress.thought ?? (await this.consider());
    await this.save({ thought });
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
    const outcome = thought.outcome === 'paused' && !job.input.mayPause ? 'failed' : thought.outcome;
    if (outcome === 'asks' && asksPersonItself(letter)) {
      const answers = [...letter.answers, { question: text, answer: '' }];
      await this.letters.put(questionId(member, job.input.n), { ...letter, answers });
    }
    if ((outcome === 'no-agent' || outcome === 'failed') && isAgent(letter.from)) await this.keep(letter);
    return { ...thought, outcome, letter: { ...letter, text: letter.text.slice(0, EXCERPT), answers: [] } };
  }

  /** A person's answer stands for the letter that waited for it. A person's words are kept whatever comes of them. */
  private async open(): Promise<Letter | undefined> {
    const letter = await this.letters.get(this.job.input.n);
    if (letter && !isAgent(letter.from)) await this.keep(letter);
    if (letter?.type !== 'answer') return letter;
    const waiting = await this.letters.get(letter.id ?? '');
    const question = waiting?.answers.at(-1)?.question;
    if (!waiting || question === undefined) return undefined;
    const text = `Asked "${question}", a person answered: ${letter.text}`;
    await this.runtime.memory.keep(this.member, [text], { source: 'person', byPerson: true });
    return { ...waiting, id: letter.id, answers: [...waiting.answers.slice(0, -1), { question, answer: letter.text }] };
  }

  private async keep({ type, from, text }: Letter): Promise<void> {
    if ((type !== 'message' && type !== 'reply') || text.trim() === '') return;
    const origin = { source: `message from ${nameOf(from)}`, byPerson: !isAgent(from) };
    await this.runtime.memory.keep(this.member, [text], origin);
  }

  private async weigh(letter: Letter): Promise<Thought> {
    const { runtime, job, member } = this;
    const { agent, ...mind } = await mindOf(runtime, member, letter);
    const cap = mind.settings.threadCap;
    if (letter.hops >= cap && letter.hops > 0)
      return {
        outcome: 'capped',
        text: `The thread between ${nameOf(letter.from)} and ${member} has reached its cap of ${cap} replies.`,
      };
    if (!agent) return { outcome: 'no-agent', text: noAgentError().message };

    const payer = letter.serves && mind.plan;
    const budget = { ...mind.settings.budget, ...letter.budget };
    if (!payer) requireCover(budget, mind.settings.reserveTokens);
    const allowance = payer ? await allowanceIn(runtime, payer) : allowanceOf(budget);
    const meter = {
      total: this.progress.usage,
      onRunning: (usage: Progress['usage']): void => {
        allowance.note(usage);
        // If the job is no longer this host's, its signal says so.
        void this.save({ usage }).catch(() => {});
      },
    };
    const dispatched = {
      get: (pack: string) => this.progress.dispatched[pack],
      set: (pack: string, run: string) => this.save({ dispatched: { ...this.progress.dispatched, [pack]: run } }),
    };
    const { deliberate } = await import('./deliberate.js');
    const sitting = { runtime, job, member, letter, mind: { ...mind, agent }, meter, allowance, dispatched };
    return { ...(await deliberate(sitting).catch(failure)), spent: { agent, usage: meter.total } };
  }

  private save(changes: Partial<Progress>): Promise<void> {
    this.progress = { ...this.progress, ...changes };
    return this.job.remember(this.progress);
  }
}

function failure(error: unknown): Thought {
  return { outcome: 'failed', text: messageOf(error).slice(0, 4000) };
}
