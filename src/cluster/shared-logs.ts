import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { digest } from '../common/slug.js';
import { type Home, logFolder } from '../store/home.js';
import { makeFolder } from '../system/folders.js';

const SEND_EVERY_MS = 3000;

const logSchema = z.object({
  /** Under the run's folder of logs. */
  path: z.array(z.string().regex(/^[^./][^/]*$/)),
  clone: z.string().regex(/^\w+$/),
  pieces: z.array(z.object({ blob: z.string(), end: z.number() })),
});

/** Carries the output of workers and checks between clones. A log only grows, so each piece travels once. */
export class SharedLogs {
  constructor(
    private readonly bus: Bus,
    private readonly home: Home,
    private readonly clone: string,
  ) {}

  /** Sends what a log gains while `use` runs. The work does not fail for want of its log. */
  async sending<T>(file: string, use: () => Promise<T>): Promise<T> {
    let sent = Promise.resolve(0);
    const send = (): void => {
      sent = sent.then((size) => this.sendGrowth(file, size).catch(() => size));
    };
    const timer = setInterval(send, SEND_EVERY_MS);
    try {
      return await use();
    } finally {
      clearInterval(timer);
      send();
      await sent;
    }
  }

  /** Puts what other clones have logged for a run beside this one's logs, each under its clone's name. */
  async fetch(run: string): Promise<void> {
    const folder = logFolder(this.home, run);
    for (const { path, clone, pieces } of (
      await this.bus.archive.list(`${this.keyOf(folder)}.*`, logSchema)
    ).values()) {
      if (clone === this.clone) continue;
      const file = join(folder, ...path).replace(/\.log$/, `.${clone}.log`);
      makeFolder(dirname(file));
      await writeFile(file, '', { flag: 'a' });
      const { size } = await stat(file);
      for (const [index, { blob, end }] of pieces.entries()) {
        if (end > size) await this.bus.blobs.download(blob, file, pieces[index - 1]?.end ?? 0);
      }
    }
  }

  private async sendGrowth(file: string, known: number): Promise<number> {
    const { size } = await stat(file);
    if (size === known) return size;
    const [, ...path] = this.partsOf(file);
    const key = `${this.keyOf(file)}.${digest(`${this.clone} ${path.join('/')}`, 24)}`;
    const stored = await this.bus.archive.get(key, logSchema);
    const pieces = stored?.value.pieces ?? [];
    const start = pieces.at(-1)?.end ?? 0;
    if (size <= start) return size;
    const blob = `log-${randomUUID()}`;
    await this.bus.blobs.write(blob, () => createReadStream(file, { start, end: size - 1 }));
    await this.bus.archive.put(key, { path, clone: this.clone, pieces: [...pieces, { blob, end: size }] });
    return size;
  }

  private keyOf(path: string): string {
    return `log.${digest(this.partsOf(path)[0] ?? '')}`;
  }

  /** The run's folder, and the names under it. */
  private partsOf(path: string): string[] {
    return relative(dirname(logFolder(this.home, 'run')), path).split(sep);
  }
}
