// The page's copy of the inbox.
import type { Inbox } from '../../../views/inbox-list.js';
import type { InboxChange } from '../../protocol.js';

export type InboxCopy = Inbox & Pick<InboxChange, 'keys' | 'newest' | 'version' | 'problem'>;

export const NO_INBOX: InboxCopy = { items: [], runs: [], dismissed: [] };

export function inboxAfter(old: InboxCopy, change: InboxChange | undefined): InboxCopy {
  if (!change) return old;
  const { keys = old.keys, items } = change;
  if (!items && keys === old.keys) return { ...old, ...change };
  const known = new Map([...old.items, ...(items ?? [])].map((item) => [item.key, item]));
  return { ...old, ...change, items: (keys ?? []).flatMap((key) => known.get(key) ?? []) };
}
