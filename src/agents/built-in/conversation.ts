import type { ChatCompletionMessageParam as Message } from 'openai/resources/chat/completions';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';

/** Of one tool's result, in characters. */
export const RESULT_LENGTH = 24_000;
/** Of all the turns after the prompt, in characters. */
export const HISTORY_LENGTH = 160_000;
/** No work can be done with less. */
const LEAST_HISTORY_LENGTH = 2000;
const BEGIN = 'Do the task that you were given above.';
const NO_REASONING = '(none)';

const keptSchema = z.object({
  prompt: z.string(),
  turns: z.array(z.array(z.custom<Message>((value) => z.object({ role: z.string() }).safeParse(value).success))),
  dropped: z.number(),
  wantsReasoning: z.boolean(),
});

/** The instructions and the prompt, which always stay whole, and as many of the latest turns as fit. */
export class Conversation {
  /** Puts the task in the system message, which a server that drops messages from the front keeps. */
  isTaskPinned = false;
  /** DeepSeek in thinking mode wants `reasoning_content` on every assistant turn. Others refuse the field. */
  wantsReasoning = false;
  private turns: Message[][] = [];
  /** What it was told in this call after the prompt. That is repeated if its turn has to go. */
  private readonly told: { role: 'user'; content: string }[] = [];
  private dropped = 0;
  private room = HISTORY_LENGTH;

  constructor(
    private readonly instructions: string,
    private readonly prompt: string,
  ) {}

  /** Takes up what `toText` gave, under the instructions for this call. */
  static fromText(instructions: string, text: string): Conversation | undefined {
    const kept = keptSchema.safeParse(jsonOf(text)).data;
    if (!kept) return undefined;
    const conversation = new Conversation(instructions, kept.prompt);
    conversation.turns = kept.turns;
    conversation.dropped = kept.dropped;
    conversation.wantsReasoning = kept.wantsReasoning;
    return conversation;
  }

  toText(): string {
    const { prompt, turns, dropped, wantsReasoning } = this;
    return JSON.stringify({ prompt, turns, dropped, wantsReasoning });
  }

  get hasTurns(): boolean {
    return this.turns.length > 0;
  }

  /** An answer and its results are one turn: a server refuses either without the other. */
  add(...messages: Message[]): void {
    this.turns.push(messages);
    // Many go at once, since each change to the start of a conversation spoils the provider's cache.
    if (this.length() > this.room) this.trim(this.room / 2);
  }

  /** Some servers take a user's message only after an assistant's. */
  tell(content: string): void {
    const message = { role: 'user', content } as const;
    const hasAnswered = this.turns.at(-1)?.at(-1)?.role === 'assistant';
    this.told.push(message);
    this.add(...(hasAnswered ? [] : [{ role: 'assistant', content: '(interrupted)' } as const]), message);
  }

  /** Keeps half as much from now on. False where that would leave too little. */
  halve(): boolean {
    const room = Math.min(this.room, this.length()) / 2;
    if (room < LEAST_HISTORY_LENGTH) return false;
    this.room = room;
    this.trim(room);
    return true;
  }

  messages(): Message[] {
    const gap = `\n\n[Your first ${this.dropped} turns are left out to save room. Their edits stand; \`git status\` shows them.]`;
    const { instructions, isTaskPinned } = this;
    const rest = this.turns.flat();
    const lost = this.told.filter((message) => !rest.includes(message)).map(({ content }) => content);
    const prompt = [this.prompt, ...lost].join('\n\n');
    return [
      { role: 'system', content: isTaskPinned ? `${instructions}\n\n${prompt}` : instructions },
      { role: 'user', content: (isTaskPinned ? BEGIN : prompt) + (this.dropped > 0 ? gap : '') },
      ...rest.map((message) => (this.wantsReasoning ? withReasoning(message) : message)),
    ];
  }

  private trim(length: number): void {
    let left = this.length();
    // Each turn goes with the comma after it.
    for (; this.turns.length > 1 && left > length; this.dropped++)
      left -= JSON.stringify(this.turns.shift()).length + 1;
    if (left <= this.room) return;
    const last = this.turns.flat();
    const share = Math.floor(this.room / (2 * last.length));
    const shorten = (message: Message): Message =>
      message.role === 'tool' ? { ...message, content: cut(String(message.content), share) } : message;
    this.turns = [last.map(shorten)];
    // What the model itself wrote cannot be cut, and only a context that was seen to be small has no room for it.
    if (this.length() <= this.room || this.room === HISTORY_LENGTH) return;
    this.turns = [];
    this.dropped++;
  }

  private length(): number {
    return JSON.stringify(this.turns).length;
  }
}

function withReasoning(message: Message): Message {
  if (message.role !== 'assistant' || ('reasoning_content' in message && message.reasoning_content)) return message;
  const reasoning = { reasoning_content: NO_REASONING };
  return { ...message, ...reasoning };
}

export function cut(text: string, length = RESULT_LENGTH): string {
  if (text.length <= length) return text;
  // Buffer turns half of a surrogate pair, which servers refuse, into a replacement character.
  return `${Buffer.from(text.slice(0, length))}\n[Cut: ${text.length - length} more characters.]`;
}
