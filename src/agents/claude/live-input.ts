import { PassThrough } from 'node:stream';
import type { Tell } from '../agent.js';

/**
 * Claude Code's standard input, as a stream of messages. It reads one after the tool that is running, or else in a turn
 * of its own, and leaves once its input has ended and all are answered.
 */
export class LiveInput {
  readonly stream = new PassThrough();

  constructor(prompt: string) {
    this.write(prompt);
  }

  readonly tell: Tell = async (text) => {
    if (this.stream.writableEnded) return false;
    // A message that begins with a slash is a command, such as /clear.
    this.write(text.trimStart().startsWith('/') ? `Message: ${text}` : text);
    return true;
  };

  end(): void {
    this.stream.end();
  }

  private write(content: string): void {
    this.stream.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
  }
}
