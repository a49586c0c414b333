// Which run has an issue. A record for each keeps two hosts, or a label and a command, from both taking it.
import { z } from 'zod';
import { digest } from '../../common/slug.js';
import { hasLabel, type Item } from '../../forge/forge.js';
import type { Brief } from '../../machines/escort/protocol.js';
import type { News } from '../../machines/lookout/protocol.js';
import { escortState } from '../../store/machine-state.js';
import type { Hosting } from '../hosting.js';
import { newRunId } from '../runs/start.js';
import type { Connection } from './connection.js';
import { isWriter } from './talk.js';

const recordSchema = z.object({
  run: z.string().optional(),
  /** The last putting on of the label that was dealt with, and the issue's stamp then. */
  labelling: z.string().optional(),
  stamp: z.string().optional(),
});
type IssueRecord = z.infer<typeof recordSchema>;

const keyOf = ({ name }: Connection, number: number): string => `issue.${digest(name)}.${number}`;

/** Resolves with the issue's run: a new one, unless another is still at it. */
export async function claimIssue(
  hosting: Hosting,
  connection: Connection,
  number: number,
  labelling: string | undefined,
): Promise<{ run: string; isTaken: boolean }> {
  const { archive } = hosting.session.bus;
  const key = keyOf(connection, number);
  const old = (await archive.get(key, recordSchema))?.value;
  const escort = old?.run === undefined ? undefined : await escortState(hosting.session, old.run);
  if (old?.run !== undefined && escort && !escort.hasEnded) return { run: old.run, isTaken: true };
  // A run with no escort yet was claimed by a process that may have died.
  const run = old?.run !== undefined && !escort ? old.run : await newRunId(hosting);
  const claimed = await archive.update(key, recordSchema, (now) =>
    now?.run === old?.run ? { run, labelling } : undefined,
  );
  return { run: claimed?.run ?? run, isTaken: claimed?.run !== run };
}

/** Takes the oldest labelled issues that a writer has asked for, as many as there is room for. */
export async function takeLabelled(
  hosting: Hosting,
  connection: Connection,
  label: string,
  room: number,
): Promise<Pick<News, 'taken' | 'hasBacklog'>> {
  const taken: News['taken'] = [];
  const items = (await connection.forge.labelled(label)).toSorted((a, b) => a.number - b.number);
  for (const item of items) {
    if (taken.length >= room) return { taken, hasBacklog: true };
    const brief = await briefFor(hosting, connection, item, label);
    const claim = brief && (await claimIssue(hosting, connection, item.number, brief.labelling?.id));
    if (brief && claim && !claim.isTaken) taken.push({ run: claim.run, brief });
  }
  return { taken, hasBacklog: false };
}

async function briefFor(
  hosting: Hosting,
  connection: Connection,
  { number, stamp }: Item,
  label: string,
): Promise<Brief | undefined> {
  const { bus, notify } = hosting.session;
  const { forge, name } = connection;
  const key = keyOf(connection, number);
  const record: IssueRecord = (await bus.archive.get(key, recordSchema))?.value ?? {};
  const escort = record.run === undefined ? undefined : await escortState(hosting.session, record.run);
  const isUnbegun = record.run !== undefined && !escort;
  if ((escort && !escort.hasEnded) || (record.stamp === stamp && !isUnbegun)) return undefined;

  const labelling = await forge.labelling(number, label);
  const isNew = labelling !== undefined && (labelling.id !== record.labelling || isUnbegun);
  const counts = isNew && (await isWriter(forge, labelling.by));
  const issue = counts ? await forge.issue(number) : undefined;
  if (labelling && issue?.isOpen && hasLabel(issue, label)) {
    const { id, at } = labelling;
    return {
      forge: name,
      base: await forge.defaultBranch(),
      issue: { number, url: issue.url },
      labelling: { id, label, at },
    };
  }
  if (isNew && !counts)
    notify(`Issue ${number} is passed over: its label was not put there by a person with write access.`);
  await bus.archive.update(key, recordSchema, (now) =>
    now?.run === record.run ? { ...now, labelling: labelling?.id, stamp } : undefined,
  );
  return undefined;
}
