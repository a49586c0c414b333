import type { ChatCompletionMessageParam as Message } from 'openai/resources/chat/completions';

/** Of one tool's result, in characters. */
export const RESULT_LENGTH = 24_000;
/** Of all the turns after the prompt, in characters. */
export const HISTORY_LENGTH = 160_000;

/** The instructions and the prompt, which always stay whole, and as many of the latest turns as fit. */
export class Conversation {
  private readonly turns: { messages: Message[]; length: number }[] = [];
  private dropped = 0;

  constructor(
    private readonly instructions: string,
    private readonly prompt: string,
  ) {}

  /** An answer and its results are one turn: a server refuses either without the other. */
  add(...messages: Message[]): void {
    this.turns.push({ messages, length: JSON.stringify(messages).length });
    if (this.length() <= HISTORY_LENGTH) return;
    // Many go at once, since each change to the start of a conversation spoils the provider's cache.
    for (; this.turns.length > 1 && this.length() > HISTORY_LENGTH / 2; this.dropped++) this.turns.shift();
  }

  messages(): Message[] {
    const gap = `\n\n[Your first ${this.dropped} turns are left out to save room. Their edits stand; \`git status\` shows them.]`;
    return [
      { role: 'system', content: this.instructions },
      { role: 'user', content: this.dropped > 0 ? this.prompt + gap : this.prompt },
      ...this.turns.flatMap((turn) => turn.messages),
    ];
  }

  private length(): number {
    return this.turns.reduce((sum, turn) => sum + turn.length, 0);
  }
}

export function cut(text: string, length = RESULT_LENGTH): string {
  if (text.length <= length) return text;
  // Buffer turns half of a surrogate pair, which servers refuse, into a replacement character.
  return `${Buffer.from(text.slice(0, length))}\n[Cut: ${text.length - length} more characters.]`;
}
