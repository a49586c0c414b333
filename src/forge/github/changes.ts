// Noticing changes. The list by time of update has one address for good, so at rest it is a 304, which costs nothing.
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { digest } from '../../common/slug.js';
import { msOf } from '../../common/utc.js';
import type { Client } from '../client.js';
import type { Item } from '../forge.js';
import { isSettled, stampOf } from '../stamps.js';
import { issueSchema, PAGE, type RawIssue } from './shapes.js';

/** A change may reach the list later than its time says. */
const OVERLAP_MS = 60_000;

/** `top` stands for the first page, once nothing can change there unseen. */
const cursorSchema = z.object({ since: z.number(), top: z.string().optional() });
type Cursor = z.infer<typeof cursorSchema>;

export async function changes(rest: Client, cursor: string | undefined): Promise<{ items: Item[]; cursor: string }> {
  const last = cursorSchema.safeParse(jsonOf(cursor ?? '')).data;
  const asked = Date.now();
  const query = { state: 'all', sort: 'updated', direction: 'desc', ...PAGE };
  const items = new Map<number, Item>();
  let next: Cursor | undefined;
  for await (const page of rest.pages('/issues', z.array(issueSchema), query)) {
    const now = rest.timeThere(asked);
    if (!next) {
      const top = digest(JSON.stringify(page));
      if (top === last?.top) return { items: [], cursor: JSON.stringify(last) };
      next = { since: now - OVERLAP_MS, top: page.every((raw) => isSettled(raw.updated_at, now)) ? top : undefined };
    }
    if (!last) break;
    const recent = page.filter((raw) => msOf(raw.updated_at) >= last.since);
    // What changes meanwhile moves to the front, and pushes others on to the next page a second time.
    for (const raw of recent) if (!items.has(raw.number)) items.set(raw.number, itemOf(raw, now));
    if (recent.length < page.length) break;
  }
  return { items: [...items.values()].reverse(), cursor: JSON.stringify(next) };
}

/** `now` is the time on the forge before it was read. */
export function itemOf(raw: RawIssue, now: number): Item {
  const { number, labels, updated_at: updated } = raw;
  return {
    number,
    isPull: Boolean(raw.pull_request),
    isOpen: raw.state === 'open',
    labels,
    stamp: stampOf(updated, now, [raw.state, raw.comments, labels]),
  };
}
