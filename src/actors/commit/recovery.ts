import type { Bus } from '../../bus/bus.js';
import { decodeStored } from '../../bus/stored.js';
import type { Encoded } from '../../bus/streams.js';
import { wake } from '../mail.js';
import { haltedBy } from '../registry.js';
import { linesIn, tableAfter } from '../stored/commit.js';
import { type PackedRecord, packed, recordSchema } from '../stored/record.js';
import type { Start } from './committer.js';

interface Recovered extends Start {
  /** Those that may not be written out, or published. */
  records: PackedRecord[];
  messages: Encoded[];
  /** The place of the mail stream's last message. */
  mailEnd: number;
}

/** What the last router left in the log. If this read is outdated, the first commit that follows it is refused. */
export async function recover(bus: Bus): Promise<Recovered> {
  const [{ commits, end }, seenEnd] = await Promise.all([bus.commits.read(), bus.end('mail')]);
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
  // Either the stream has lost its end or, on a cluster, that read was outdated. A write shows which.
  const isInDoubt = bus.clustered && [...tables.waiting.values()].some(({ after }) => after > seenEnd);
  const mailEnd = isInDoubt ? await wake(bus, [{ address: 'leader' }]) : seenEnd;
  return { end, tables, written, published, records, messages: since(published, 'message'), mailEnd };
}
