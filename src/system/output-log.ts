import { appendFileSync, closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../common/errors.js';
import { limits } from '../common/limits.js';
import { makeFolder } from './folders.js';

const CUT_NOTICE = `\n[Output is cut here, at the limit of ${limits.logBytes / 2 ** 20} MB. Its end follows.]\n`;
const HEAD_BYTES = limits.logBytes - limits.outputTailBytes - CUT_NOTICE.length;

/** One process's output: its start and its end in a file, and its end in memory. A failing file loses only the file. */
export class OutputLog {
  #file: number | undefined;
  #failure: string | undefined;
  #bytes = 0;
  #tail = Buffer.alloc(0);

  constructor(private readonly path: string | undefined) {
    if (path === undefined) return;
    this.#guard(() => {
      makeFolder(dirname(path));
      this.#file = openSync(path, 'a');
    });
  }

  write(text: string): void {
    const chunk = Buffer.from(text);
    const room = HEAD_BYTES - this.#bytes;
    if (room > 0) this.#append(chunk.subarray(0, room));
    this.#bytes += chunk.length;
    this.#tail = Buffer.concat([this.#tail, chunk.subarray(-limits.outputTailBytes)]).subarray(-limits.outputTailBytes);
  }

  /** Returns the end of the output. */
  close(): string {
    const unwritten = this.#bytes - HEAD_BYTES;
    if (unwritten > this.#tail.length) this.#append(Buffer.concat([Buffer.from(CUT_NOTICE), this.#wholeCharacters()]));
    else if (unwritten > 0) this.#append(this.#tail.subarray(-unwritten));
    this.#guard(() => this.#file !== undefined && closeSync(this.#file));
    this.#file = undefined;
    const end = this.#wholeCharacters().toString();
    return this.#failure ? `${end}\n[The log ${this.path} is incomplete: ${this.#failure}]\n` : end;
  }

  #wholeCharacters(): Buffer {
    const isContinuation = (byte: number): boolean => byte >> 6 === 0b10;
    return this.#tail.subarray(this.#tail.findIndex((byte) => !isContinuation(byte)));
  }

  // Writing synchronously makes a fast worker wait for the disk, so nothing queues in memory.
  #append(bytes: Buffer): void {
    this.#guard(() => this.#file !== undefined && !this.#failure && appendFileSync(this.#file, bytes));
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#failure ??= messageOf(error);
    }
  }
}
