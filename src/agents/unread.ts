import type { Following } from './agent.js';

/** Takes words for an agent at work, and holds them until its model can be given them. */
export class Unread {
  private readonly words: string[] = [];
  private isClosed = false;

  constructor({ onListening }: Following, onWords?: () => void) {
    onListening?.(async (text) => {
      if (this.isClosed) return false;
      this.words.push(text);
      onWords?.();
      return true;
    });
  }

  get hasAny(): boolean {
    return this.words.length > 0;
  }

  take(): string {
    return this.words.splice(0).join('\n\n');
  }

  close(): void {
    this.isClosed = true;
  }
}
