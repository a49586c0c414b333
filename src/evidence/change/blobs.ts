import { Git, operand } from '../../workspace/git.js';
import type { Repository } from '../../workspace/workspace.js';

export interface Blob {
  path: string;
  mode: string;
  id: string;
}

/** A piece of a blob, one character for each byte. */
export interface Window {
  path: string;
  text: string;
  /** The number of the line in which `text` starts. */
  line: number;
  /** What starts before `from`, or at `to` or later, belongs to a neighbour and is here only as context. */
  from: number;
  to: number;
}

const WINDOW_BYTES = 2 ** 20;
const CONTEXT_BYTES = 4096;

export async function listBlobs(
  repository: Repository,
  commit: string,
  keep: (blob: Blob) => boolean,
): Promise<Blob[]> {
  const records = await new Git(repository.root).records(['ls-tree', '-r', '-z', '--full-tree', operand(commit)]);
  return records.flatMap((record) => {
    const tab = record.indexOf('\t');
    const [mode = '', type, id = ''] = record.slice(0, tab).split(' ');
    const blob = { path: record.slice(tab + 1), mode, id };
    return type === 'blob' && keep(blob) ? [blob] : [];
  });
}

/** Streams any number of blobs of any size through one git process, in overlapping windows. */
export async function scanBlobs(
  repository: Repository,
  blobs: readonly Blob[],
  visit: (window: Window) => void,
): Promise<void> {
  if (blobs.length === 0) return;
  const reader = new BatchReader(blobs, visit);
  const input = blobs.map(({ id }) => `${id}\n`).join('');
  await new Git(repository.root).bytes(['cat-file', '--batch=%(objectsize)'], {
    input,
    config: ['core.bigFileThreshold=1m'],
    onData: (chunk) => reader.take(chunk.toString('latin1')),
  });
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** Git sends each blob as its size, a line break, its bytes and another line break. */
class BatchReader {
  private pending = '';
  private index = 0;
  private current: { window: Window; left: number } | undefined;

  constructor(
    private readonly blobs: readonly Blob[],
    private readonly visit: (window: Window) => void,
  ) {}

  take(chunk: string): boolean {
    this.pending += chunk;
    while (this.pending !== '') {
      this.current ??= this.readHeader();
      if (!this.current) break;
      const { window, left } = this.current;
      window.text += this.pending.slice(0, left);
      this.current.left -= Math.min(left, this.pending.length);
      this.pending = this.pending.slice(left);
      if (this.current.left === 0) {
        this.visit({ ...window, text: window.text.slice(0, -1), to: window.text.length });
        this.current = undefined;
      } else if (window.text.length > WINDOW_BYTES) {
        this.current.window = this.slide(window);
      }
    }
    return true;
  }

  private readHeader(): { window: Window; left: number } | undefined {
    const end = this.pending.indexOf('\n');
    if (end === -1) return undefined;
    const size = Number(this.pending.slice(0, end));
    const blob = this.blobs[this.index++];
    if (!blob || Number.isNaN(size)) throw new Error(`git cannot read ${blob?.path}`);
    this.pending = this.pending.slice(end + 1);
    return { window: { path: blob.path, text: '', line: 1, from: 0, to: 0 }, left: size + 1 };
  }

  private slide(window: Window): Window {
    const to = window.text.length - CONTEXT_BYTES;
    this.visit({ ...window, to });
    const start = to - CONTEXT_BYTES;
    const line = window.line + countLines(window.text.slice(0, start));
    return { ...window, text: window.text.slice(start), line, from: CONTEXT_BYTES };
  }
}
