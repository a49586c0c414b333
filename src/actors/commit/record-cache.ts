import type { Bus } from '../../bus/bus.js';
import type { Identity } from '../identity.js';
import { type Revisions, readStored, writeOut } from '../stored/places.js';
import { type PackedRecord, packed, recordKey } from '../stored/record.js';

interface Known {
  /** Of its latest turn, which may not be committed yet. */
  record: PackedRecord | undefined;
  retired: boolean;
  /** The one that was last read or written out. */
  stored: PackedRecord | undefined;
  revisions: Revisions;
}

/** Of the records that it keeps though they are written out, in UTF-16 units. Each counts for some more than its memory. */
const KEPT = { length: 16_000_000, each: 1000 };
// Few, as they share their streams with the commits.
const WRITES_AT_ONCE = 16;

/** Machines' records, as the router knows them. Only it changes them, so what it has read once stays true for its term. */
export class Records {
  /** That which was used last is last. */
  private readonly known = new Map<string, Known>();
  private readonly loading = new Map<string, Promise<Known>>();
  /** Those that are committed and not yet written out. */
  private readonly unwritten = new Map<string, PackedRecord>();

  constructor(private readonly bus: Bus) {}

  /** Throws if its record is damaged. */
  get(identity: Identity): Promise<Known> | Known {
    const key = recordKey(identity);
    return this.known.get(key) ?? this.loading.get(key) ?? this.load(key, identity);
  }

  /** `from` is what `get` gave. */
  set(from: Known, record: PackedRecord): void {
    const key = recordKey(record.identity);
    this.known.delete(key);
    this.known.set(key, Object.assign(from, { record }));
  }

  forget(identity: Identity): void {
    this.known.delete(recordKey(identity));
    this.loading.delete(recordKey(identity));
  }

  committed(records: Iterable<PackedRecord>): void {
    for (const record of records) this.unwritten.set(recordKey(record.identity), record);
  }

  /** Writes out all that is committed by now. */
  async writeOut(): Promise<void> {
    const records = [...this.unwritten].values();
    const work = async (): Promise<void> => {
      for (const [key, record] of records) {
        const known = this.known.get(key);
        const revisions = await writeOut(this.bus, record, known?.revisions);
        if (known) Object.assign(known, { stored: record, revisions });
        if (this.unwritten.get(key) === record) this.unwritten.delete(key);
      }
    };
    await Promise.all(Array.from({ length: WRITES_AT_ONCE }, work));
    this.shrink();
  }

  private load(key: string, identity: Identity): Promise<Known> {
    const loaded: Promise<Known> = readStored(this.bus, identity, true, false)
      .then(({ record: found, retired, revisions }) => {
        const record = found && packed(found);
        // A turn or a retirement may have overtaken the read.
        const known = this.known.get(key) ?? { record, retired, stored: record, revisions };
        if (this.loading.get(key) === loaded) this.known.set(key, known);
        return known;
      })
      .finally(() => this.loading.get(key) === loaded && this.loading.delete(key));
    this.loading.set(key, loaded);
    return loaded;
  }

  private shrink(): void {
    const lengthOf = ({ record }: Known): number => (record?.memory.length ?? 0) + KEPT.each;
    let excess = [...this.known.values()].reduce((sum, known) => sum + lengthOf(known), -KEPT.length);
    for (const [key, known] of this.known) {
      if (excess <= 0) return;
      if (known.record === known.stored && this.known.delete(key)) excess -= lengthOf(known);
    }
  }
}
