// What a commit holds, and how that is written as lines.
import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import type { StoredCommit } from '../../bus/commit-log.js';
import { envelopeSchema } from '../../bus/envelope.js';
import { decodeStored, unlessDamaged } from '../../bus/stored.js';
import type { Encoded } from '../../bus/streams.js';
import { messageOf } from '../../common/errors.js';
import { identityAt, identitySchema } from '../identity.js';
import { jobRecordSchema } from '../job.js';

/** The three tables that live in the commit log alone. */
export const rowSchemas = {
  /** The jobs that have no outcome yet. */
  job: jobRecordSchema,
  /** For each machine that must be woken: when its next timer is due, and whether something that it invoked is under way. */
  alarm: z.object({ identity: identitySchema, due: z.number().optional(), busy: z.boolean() }),
  /** Direct mail that is not taken yet, by its number. It comes after the mail stream's, up to the place `after`. */
  waiting: z.object({ after: z.number(), envelope: envelopeSchema }),
};
export type Table = keyof typeof rowSchemas;
export type Row<Name extends Table> = z.infer<(typeof rowSchemas)[Name]>;
export type Tables = { [Name in Table]: Map<string, Row<Name>> };
/** Undefined removes a row. */
export type RowChanges = { [Name in Table]: Map<string, Row<Name> | undefined> };

export const TABLES = Object.keys(rowSchemas) as Table[];

export interface Commit {
  rows: RowChanges;
  /** Machines' records as JSON, by their keys. They are written out later. */
  records: Map<string, string>;
  /** Events, and copies of direct mail. They are published later. */
  messages: Encoded[];
}

export function emptyTables(): Tables {
  return { job: new Map(), alarm: new Map(), waiting: new Map() };
}

/** Each line is a kind, a key or subject, and JSON. */
export function linesOf({ rows, records, messages }: Commit): string[] {
  const lines: string[] = [];
  for (const table of TABLES)
    for (const [key, row] of rows[table]) lines.push(`${table} ${key} ${row ? JSON.stringify(row) : ''}`);
  for (const [key, text] of records) lines.push(`record ${key} ${text}`);
  for (const [subject, text] of messages) lines.push(`message ${subject} ${text}`);
  return lines;
}

/** The keys and texts of one kind of line. */
export function linesIn({ lines }: StoredCommit, kind: Table | 'record' | 'message'): [key: string, text: string][] {
  const start = `${kind} `;
  return lines
    .filter((line) => line.startsWith(start))
    .map((line) => {
      const end = line.indexOf(' ', start.length);
      return [line.slice(start.length, end), line.slice(end + 1)];
    });
}

/** A row that is damaged is named, and counts as removed. An alarm rings instead, and its machine's turn sets it anew. */
export function rowsIn<Name extends Table>(
  bus: Pick<Bus, 'warn'>,
  commit: StoredCommit,
  table: Name,
): Map<string, Row<Name> | undefined> {
  const decode = (key: string, text: string): Row<Name> | undefined => {
    try {
      return text
        ? (decodeStored(`${key} of commit ${commit.seq}`, text, rowSchemas[table] as z.ZodType) as Row<Name>)
        : undefined;
    } catch (error) {
      unlessDamaged(error);
      bus.warn(messageOf(error));
      return table === 'alarm' ? ({ identity: identityAt(key), due: 0, busy: true } as Row<Name>) : undefined;
    }
  };
  return new Map(linesIn(commit, table).map(([key, text]) => [key, decode(key, text)]));
}

/** One table, as it stands after these commits. */
export function tableAfter<Name extends Table>(
  bus: Pick<Bus, 'warn'>,
  commits: readonly StoredCommit[],
  table: Name,
): Map<string, Row<Name>> {
  const rows = new Map<string, Row<Name>>();
  for (const commit of commits.slice(
    Math.max(
      0,
      commits.findLastIndex(({ head }) => head.whole),
    ),
  ))
    for (const [key, row] of rowsIn(bus, commit, table)) setRow(rows, key, row);
  return rows;
}

export function setRow<T>(rows: Map<string, T>, key: string, row: T | undefined): void {
  if (row === undefined) rows.delete(key);
  else rows.set(key, row);
}

/** For readers outside the router. */
export async function readTable<Name extends Table>(bus: Bus, table: Name): Promise<Map<string, Row<Name>>> {
  return tableAfter(bus, (await bus.commits.read()).commits, table);
}
