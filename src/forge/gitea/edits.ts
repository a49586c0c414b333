// An edit of an issue's body leaves nothing in its timeline, and any later act covers the trace in `updated_at`.
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import type { Api } from './api.js';
import { time } from './shapes.js';

const issue = z.object({ updated_at: time, content_version: z.number().optional() });
/** Each name is HTML. Its last tag has the time, and all that a user wrote is escaped and comes before that. */
const history = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/** Whether the body is known not to have been edited in that second, or after it. */
export async function wasBodyKept(api: Api, number: number, second: number): Promise<boolean> {
  const now = await api.client.get(`${api.repo}/issues/${number}`, issue);
  if (now.content_version === 0 || Date.parse(now.updated_at) < second) return true;

  // The history is no part of the API.
  const page = await api.publicPage(`/issues/${number}/content-history/list?comment_id=0`);
  const { data } = history.safeParse(jsonOf(page ?? ''));
  if (!data) return false;
  const times = (data.results ?? []).map(({ name }) => [...name.matchAll(/ datetime="([^"]+)"/g)].at(-1)?.[1] ?? '');
  return times.every((edited) => Date.parse(edited) < second);
}
