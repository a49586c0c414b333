import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { headers, type MsgRequest, type StoredMsg } from 'nats';
import { z } from 'zod';
import { sleep, systemClock } from '../common/clock.js';
import { TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { jetStream } from './jetstream.js';
import { apiErrorOf, type Link } from './link.js';
import { Store } from './store.js';
import { decodeStored, encodeStored } from './stored.js';
import { scan } from './streams.js';

const CHUNK_BYTES = 256 * 1024;
const NO_MESSAGE = 10037;
const LAG = { tries: 50, ms: 100 };
const metaSchema = z.object({
  name: z.string(),
  size: z.number(),
  nuid: z.string(),
  chunks: z.number(),
  digest: z.string(),
});

/**
 * What is too large for a message or a record, and so travels by name, in a NATS object store. The library's own
 * client is not used: it has all of a file in flight at once, and a read waits for ever on a server that has gone.
 */
export class Blobs {
  private readonly metas: Store;

  constructor(
    private readonly link: Link,
    private readonly bucket: string,
  ) {
    const place = { stream: `OBJ_${bucket}`, prefix: `$O.${bucket}.M.` };
    this.metas = new Store(jetStream(link), { ...place, clock: systemClock, warn() {} });
  }

  put(name: string, value: object): Promise<void> {
    const bytes = Buffer.from(encodeStored(value));
    return this.write(name, () => [bytes]);
  }

  async get<T>(name: string, schema: z.ZodType<T>): Promise<T> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of this.read(name)) chunks.push(chunk);
    return decodeStored(name, Buffer.concat(chunks).toString(), schema, `OBJ_${this.bucket}`);
  }

  upload(name: string, file: string): Promise<void> {
    return this.write(name, () => createReadStream(file, { highWaterMark: CHUNK_BYTES }));
  }

  /** With `start`, it is written into an existing file from that byte on. */
  download(name: string, file: string, start?: number): Promise<void> {
    return pipeline(this.read(name), createWriteStream(file, { start, flags: start === undefined ? 'w' : 'r+' }));
  }

  /** `open` is called again when a fault makes it start over. */
  async write(name: string, open: () => AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
    const { link, bucket } = this;
    const meta = await link.persist(async () => {
      const nuid = randomUUID();
      const hash = createHash('sha256');
      let [size, chunks] = [0, 0];
      for await (const bytes of open()) {
        hash.update(bytes);
        size += bytes.length;
        for (let at = 0; at < bytes.length; at += CHUNK_BYTES, chunks++)
          await link.js.publish(`$O.${bucket}.C.${nuid}`, bytes.subarray(at, at + CHUNK_BYTES));
      }
      return { name, bucket, nuid, size, chunks, digest: digestOf(hash.digest()), mtime: new Date().toISOString() };
    });
    const rollup = headers();
    rollup.set('Nats-Rollup', 'sub');
    await link.persist(() => link.js.publish(this.metaSubject(name), JSON.stringify(meta), { headers: rollup }));
  }

  /** The size of each blob whose name has this start, and that was stored before a time. */
  async list(start: string, before: number): Promise<Map<string, number>> {
    const entries = await scan(jetStream(this.link), { stream: `OBJ_${this.bucket}`, filter: `$O.${this.bucket}.M.>` });
    const old = entries.flatMap(({ text, time }) => (time < before && metaSchema.safeParse(jsonOf(text)).data) || []);
    return new Map(old.filter(({ name }) => name.startsWith(start)).map(({ name, size }) => [name, size]));
  }

  /** The name goes last, so that what a crash leaves is still listed. */
  async remove(name: string): Promise<void> {
    const { link, bucket } = this;
    const subject = this.metaSubject(name);
    const stored = await link.persist(() => link.requests.newest(`OBJ_${bucket}`, subject));
    if (!stored) return;
    for (const filter of [`$O.${bucket}.C.${metaSchema.parse(JSON.parse(stored.text)).nuid}`, subject])
      await link.persist(() => link.jsm.streams.purge(`OBJ_${bucket}`, { filter }));
  }

  private async *read(name: string): AsyncGenerator<Uint8Array> {
    const meta = await this.metas.getOrConfirm(keyOf(name), metaSchema);
    if (!meta) throw this.missing(name);
    const hash = createHash('sha256');
    for (let seq = 1, left = meta.chunks; left > 0; left--) {
      const chunk = await this.chunk(name, { seq, next_by_subj: `$O.${this.bucket}.C.${meta.nuid}` } as MsgRequest);
      seq = chunk.seq + 1;
      hash.update(chunk.data);
      yield chunk.data;
    }
    if (digestOf(hash.digest()) === meta.digest) return;
    throw new TroupeError('damaged-record', `The stored record "${name}" is damaged. Restore it from a backup.`);
  }

  /** Chunks are stored before their name, so on a cluster one that is not found is looked for again. */
  private async chunk(name: string, request: MsgRequest): Promise<StoredMsg> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.link.persist(() => this.link.jsm.streams.getMessage(`OBJ_${this.bucket}`, request));
      } catch (error) {
        if (apiErrorOf(error) !== NO_MESSAGE) throw error;
        if (!this.link.clustered || tries === LAG.tries) throw this.missing(name);
        await sleep(systemClock, LAG.ms);
      }
    }
  }

  private missing(name: string): TroupeError {
    const message = `The stored record "${name}" is missing from the stream OBJ_${this.bucket}. Restore it from a backup.`;
    return new TroupeError('missing-record', message);
  }

  private metaSubject(name: string): string {
    return `$O.${this.bucket}.M.${keyOf(name)}`;
  }
}

function keyOf(name: string): string {
  return paddedBase64Url(Buffer.from(name));
}

function digestOf(sha256: Buffer): string {
  return `SHA-256=${paddedBase64Url(sha256)}`;
}

function paddedBase64Url(bytes: Buffer): string {
  return bytes.toString('base64').replaceAll('+', '-').replaceAll('/', '_');
}
