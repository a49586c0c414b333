// Issues, their labels and their conversation.
import { type Comment, hasLabel, type Issue, type Item, isSameName, type Labelling } from '../forge.js';
import type { Api } from './api.js';
import { itemOf } from './changes.js';
import { commentSchema, eventSchema, issueSchema, PAGE } from './shapes.js';

export async function labelled({ rest }: Api, label: string): Promise<Item[]> {
  const asked = Date.now();
  // GitHub would read a comma as standing between two labels.
  const query = { state: 'open', labels: label.includes(',') ? undefined : label, direction: 'asc', ...PAGE };
  return (await rest.list('/issues', issueSchema, query))
    .map((raw) => itemOf(raw, rest.timeThere(asked)))
    .filter((item) => !item.isPull && hasLabel(item, label));
}

export async function issue(api: Api, number: number): Promise<Issue | undefined> {
  const asked = Date.now();
  const raw = await api.ifThere(api.rest.get(`/issues/${number}`, issueSchema));
  if (!raw) return undefined;
  // An issue that was moved to another repository is redirected to, just as one of a renamed repository is.
  const home = raw.repository_url.split('/').slice(-2).join('/');
  if (!isSameName(home, api.name) && !isSameName(home, (await api.repository()).full_name)) return undefined;
  const { html_url: url, title, body, user: author } = raw;
  return { ...itemOf(raw, api.rest.timeThere(asked)), url, title, body, author };
}

export async function labelling({ rest }: Api, number: number, label: string): Promise<Labelling | undefined> {
  const events = await rest.list(`/issues/${number}/events`, eventSchema, PAGE);
  const last = events.findLast((each) => each.event === 'labeled' && isSameName(each.label?.name ?? '', label));
  return last && { id: `${last.id}`, by: last.actor, at: last.created_at };
}

export async function comments({ rest }: Api, number: number): Promise<Comment[]> {
  const all = await rest.list(`/issues/${number}/comments`, commentSchema, PAGE);
  return all.map(({ id, user: author, body, created_at: at }) => ({ id: `comment-${id}`, author, body, at }));
}
