import type { Bus } from '../bus/bus.js';
import { decodeStored } from '../bus/stored.js';
import type { Encoded } from '../bus/streams.js';
import { linesIn, tableAfter } from './commit.js';
import type { Start } from './committer.js';
import { type PackedRecord, packed, recordSchema } from './record.js';
import { haltedBy } from './registry.js';

/** What the last router left in the log. If this read is outdated, the first commit that follows it is refused. */
export async function recover(bus: Bus): Promise<Start & { records: PackedRecord[]; messages: Encoded[] }> {
  const { commits, end } = await bus.commits.read();
  const last = commits.at(-1);
  const { written = 0, published = 0 } = last?.head.settled ? { written: end, published: end } : (last?.head ?? {});
  const since = (place: number, kind: 'record' | 'message'): Encoded[] =>
    commits.flatMap((commit) => (commit.seq > place ? linesIn(commit, kind) : []));
  const records = [...new Map(since(written, 'record'))].flatMap(([key, text]) => {
    try {
      return packed(decodeStored(key, text, recordSchema));
    } catch (error) {
      bus.warn(haltedBy(error).halted);
      return [];
    }
  });
  const tables = {
    job: tableAfter(bus, commits, 'job'),
    alarm: tableAfter(bus, commits, 'alarm'),
    waiting: tableAfter(bus, commits, 'waiting'),
  };
  return { end, tables, written, published, records, messages: since(published, 'message') };
}
