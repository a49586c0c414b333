import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ObjectStore } from 'nats';
import type { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import type { Link } from './link.js';
import { decodeStored, encodeStored } from './stored.js';

/** What is too large for a message or a record, and so travels by name. */
export class Blobs {
  private opened: ObjectStore | undefined;

  constructor(
    private readonly link: Link,
    private readonly bucket: string,
  ) {}

  async put(name: string, value: object): Promise<void> {
    const bytes = Buffer.from(encodeStored(value));
    await this.use((objects) => objects.putBlob({ name }, bytes));
  }

  async get<T>(name: string, schema: z.ZodType<T>): Promise<T> {
    const bytes = await this.use((objects) => objects.getBlob(name));
    if (!bytes) throw new TroupeError('missing-record', `The stored record "${name}" is missing from ${this.bucket}.`);
    return decodeStored(name, Buffer.from(bytes).toString(), schema);
  }

  async upload(name: string, file: string): Promise<void> {
    const open = (): ReadableStream<Uint8Array> => Readable.toWeb(createReadStream(file)) as ReadableStream<Uint8Array>;
    await this.use((objects) => objects.put({ name }, open()));
  }

  /** Resolves with whether there is such a blob. */
  download(name: string, file: string): Promise<boolean> {
    return this.use(async (objects) => {
      const found = await objects.get(name);
      if (found) await pipeline(found.data, createWriteStream(file));
      return found !== null;
    });
  }

  private use<T>(operation: (objects: ObjectStore) => Promise<T>): Promise<T> {
    return this.link.persist(async () => {
      this.opened ??= await this.link.js.views.os(this.bucket);
      return operation(this.opened);
    });
  }
}
