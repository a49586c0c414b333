// Listens beside a team, and notes each write that its server acknowledges and where the git refs stood meanwhile.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const REMOVAL = /^\$JS\.API\.STREAM\.(?:PURGE|MSG\.DELETE)\.(.+)/;
const KEPT_HEADERS = ['KV-Operation', 'Nats-Rollup'];

const batchOf = ({ headers }) => headers?.get('Nats-Batch-Id');

export class Recorder {
  /** In the order of their acknowledgements, so that a cause stands before its effect. */
  writes = [];
  /** Each is `{ refs, from, to }`: they stood so after any number of writes in that range. */
  #refs = [];
  #requests = new Map();
  /** The messages of each atomic batch before its last, which alone is acknowledged. */
  #batches = new Map();
  #lastSeq = new Map();
  #gaps = [];
  #stopped = false;
  #watching;

  constructor(nc, gitDir) {
    Object.assign(this, { nc, gitDir });
    nc.subscribe('>', { callback: (_, message) => this.#hear(message) });
    this.#watching = this.#watchRefs();
  }

  /** Resolves with the number of writes so far. */
  async count() {
    await this.nc.flush();
    return this.writes.length;
  }

  /** Undefined where a ref moved at about that time. */
  refsAfter(writes) {
    return this.#refs.find(({ from, to }) => from <= writes && writes <= to)?.refs;
  }

  async stop() {
    this.#stopped = true;
    await this.#watching;
    if (this.#gaps.length > 0) throw new Error(`The recorder missed the writes before ${this.#gaps.join(', ')}.`);
  }

  #hear(message) {
    const batch = batchOf(message);
    if (message.reply) this.#requests.set(message.reply, message);
    else if (batch) this.#batches.set(batch, [...(this.#batches.get(batch) ?? []), message]);
    const request = this.#requests.get(message.subject);
    if (!request || !message.string().startsWith('{') || this.#stopped) return;
    this.#requests.delete(message.subject);
    const { stream, seq, duplicate, success, error } = message.json();
    if (success && REMOVAL.test(request.subject)) this.#note(REMOVAL.exec(request.subject)[1], request);
    if (error || duplicate || !stream || !seq || request.subject.startsWith('$JS.')) return;
    const stored = [...(this.#batches.get(batchOf(request)) ?? []), request];
    const due = (this.#lastSeq.get(stream) ?? 0) + stored.length;
    if (seq !== due && !stream.includes('spare')) this.#gaps.push(`${stream} ${seq}`);
    this.#lastSeq.set(stream, seq);
    for (const each of stored) this.#note(stream, each);
  }

  #note(stream, { subject, headers, data }) {
    if (stream.includes('spare')) return;
    const kept = KEPT_HEADERS.filter((name) => headers?.has(name)).map((name) => [name, headers.get(name)]);
    const bytes = Buffer.from(data);
    const isText = Buffer.from(bytes.toString()).equals(bytes);
    const body = isText ? { text: bytes.toString() } : { base64: bytes.toString('base64') };
    this.writes.push({ stream, subject, ...(kept.length > 0 && { headers: Object.fromEntries(kept) }), ...body });
  }

  /** Refs that are read now hold all that the writes heard so far rest on, and nothing that later ones cause. */
  async #watchRefs() {
    for (let isLast = false; !isLast; await delay(1)) {
      isLast = this.#stopped;
      const to = this.writes.length;
      const refs = this.#readRefs();
      const latest = this.#refs.at(-1);
      if (!refs) continue;
      if (JSON.stringify(refs) === JSON.stringify(latest?.refs)) latest.to = to;
      else this.#refs.push({ refs, from: await this.count(), to });
    }
  }

  #readRefs() {
    try {
      const entries = readdirSync(join(this.gitDir, 'refs'), { recursive: true, withFileTypes: true });
      const files = entries.filter((entry) => entry.isFile() && !entry.name.endsWith('.lock'));
      const paths = files.map(({ parentPath, name }) => join(parentPath, name)).sort();
      return Object.fromEntries(
        paths.map((path) => [path.slice(this.gitDir.length + 1), readFileSync(path, 'utf8').trim()]),
      );
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    }
  }
}
