import type { LiveInbox } from '../../team/inbox/live.js';
import type { InboxItem } from '../../views/inbox-list.js';
import type { InboxChange } from '../protocol.js';

/** Remembers what one page has been told of the inbox. */
export class InboxChanges {
  private inbox: LiveInbox['latest'];
  private items = new Map<string, InboxItem>();
  private readonly told = new Map<string, string>();

  next({ latest, problem, places }: LiveInbox): InboxChange | undefined {
    const change: InboxChange = {};
    const tell = <Field extends keyof InboxChange>(field: Field, value: InboxChange[Field]): void => {
      const text = JSON.stringify(value);
      if (this.told.get(field) !== text) change[field] = value;
      this.told.set(field, text);
    };
    tell('problem', problem ?? null);
    if (latest && latest !== this.inbox) {
      const items = latest.items.filter((item) => !isSame(item, this.items.get(item.key)));
      if (items.length > 0) change.items = items;
      [this.inbox, this.items] = [latest, new Map(latest.items.map((item) => [item.key, item]))];
      tell('keys', [...this.items.keys()]);
      tell('runs', latest.runs);
      tell('dismissed', latest.dismissed);
      tell('newest', [...places.keys()].at(-1));
      const interrupted = latest.runs.filter(({ status }) => status === 'interrupted').length;
      tell('version', `${[...places.values()].reduce((a, b) => a + b, 0)} ${interrupted}`);
    }
    return Object.keys(change).length > 0 ? change : undefined;
  }
}

function isSame(item: InboxItem, other: InboxItem | undefined): boolean {
  return item === other || JSON.stringify(item) === JSON.stringify(other);
}
