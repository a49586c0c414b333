import { z } from 'zod';
import type { Query } from '../client.js';
import { type Forge, hasLabel, type Item, isSameName } from '../forge.js';
import { stampOf } from '../stamps.js';
import { type Api, PAGE } from './api.js';
import { wasBodyKept } from './edits.js';
import { comment, commentOf, personOf, posted, time } from './shapes.js';

const issue = posted.extend({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  comments: z.number(),
  state: z.string(),
  labels: z.array(z.object({ name: z.string() })).nullish(),
  pull_request: z.object({}).nullish(),
  updated_at: time,
});

const event = comment.extend({ type: z.string(), label: z.object({ name: z.string() }).nullish() }).nullable();

/** Longer than a stamp takes to settle, since a change may reach the list later than its time says. */
const OVERLAP_MS = 5000;

type Issues = Pick<Forge, 'changes' | 'labelled' | 'issue' | 'labelling' | 'mayHaveChanged' | 'comments' | 'comment'>;

export function issues(api: Api): Issues {
  const { client, repo } = api;

  async function list(query: Query): Promise<{ items: Item[]; readAt: number }> {
    const began = Date.now();
    const found = await client.list(`${repo}/issues`, issue, { ...query, limit: PAGE });
    const readAt = client.timeThere(began);
    // One that is opened meanwhile pushes another onto the next page as well.
    const once = new Map(found.map((raw) => [raw.number, itemOf(raw, readAt)]));
    return { items: [...once.values()].sort((a, b) => a.number - b.number), readAt };
  }

  const timeline = (number: number): Promise<z.infer<typeof event>[]> =>
    api.sifted(`${repo}/issues/${number}/timeline`, event);

  return {
    async changes(cursor) {
      const isKnown = time.safeParse(cursor).success;
      // The first pass only reads the forge's clock.
      const { items, readAt } = await list({ state: 'all', since: isKnown ? cursor : '2100-01-01T00:00:00Z' });
      return { items, cursor: new Date(readAt - OVERLAP_MS).toISOString().replace(/\.\d+/, '') };
    },

    async labelled(label) {
      // Gitea drops the filter for a label that is the organization's, or unknown, and splits it at commas.
      const { items } = await list({ state: 'open', type: 'issues', labels: label.includes(',') ? undefined : label });
      return items.filter((item) => hasLabel(item, label));
    },

    async issue(number) {
      const began = Date.now();
      const raw = await client.find(`${repo}/issues/${number}`, issue);
      // A repository that the token cannot see is missing in the same way.
      if (!raw) return client.get(repo, z.object({})).then(() => undefined);
      const { html_url: url, title, body } = raw;
      return { ...itemOf(raw, client.timeThere(began)), url, title, body, author: personOf(raw) };
    },

    async labelling(number, label) {
      // The body is empty where a label is taken off.
      const last = (await timeline(number)).findLast(
        (each) => each?.type === 'label' && each.body === '1' && isSameName(each.label?.name, label),
      );
      return last ? { id: `${last.id}`, by: personOf(last), at: last.created_at } : undefined;
    },

    async mayHaveChanged({ number }, since) {
      const second = Math.floor(Date.parse(since) / 1000) * 1000;
      const wasRetitled = (await timeline(number)).some(
        (each) => each?.type === 'change_title' && !(Date.parse(each.created_at) < second),
      );
      return wasRetitled || !(await wasBodyKept(api, number, second));
    },

    comments: async (number) => (await client.list(`${repo}/issues/${number}/comments`, comment)).map(commentOf),
    comment: (number, body) => client.send('POST', `${repo}/issues/${number}/comments`, { body }),
  };
}

function itemOf(raw: z.infer<typeof issue>, readAt: number): Item {
  return {
    number: raw.number,
    isPull: Boolean(raw.pull_request),
    isOpen: raw.state === 'open',
    labels: (raw.labels ?? []).map(({ name }) => name),
    stamp: stampOf(raw.updated_at, readAt, [raw.state, raw.comments, raw.labels]),
  };
}
