import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import { groupBy } from '../../../common/group-by.js';
import type { InboxItem, InboxRun } from '../../../views/inbox-list.js';
import type { Live } from '../live.js';
import { linkTo } from '../route.js';
import { type Choice, Choices, Problem } from '../widgets/controls.js';
import { Badge, Empty, Search } from '../widgets/parts.js';
import { Card } from './card.js';

const RUNS_AT_ONCE = 20;
const ITEMS_AT_FIRST = 5;
const ITEMS_AT_ONCE = 50;
const SEARCH_FROM = 10;

/** All that waits for a person, run by run. */
export function InboxView({ live: { inbox } }: { live: Live }): VNode {
  const [search, setSearch] = useState('');
  const [most, setMost] = useState(RUNS_AT_ONCE);
  const runs = new Map(inbox.runs.map((run) => [run.run, run]));
  const matches = ({ run = '', task, title, detail }: InboxItem): boolean =>
    [run, runs.get(run)?.title, task?.id, task?.description, title, detail]
      .join(' ')
      .toLowerCase()
      .includes(search.trim().toLowerCase());
  const groups = [...groupBy(search ? inbox.items.filter(matches) : inbox.items, ({ run }) => run)];
  const ended = groups.flatMap(([id = '']) => runs.get(id) ?? []).filter(({ mark }) => mark !== undefined);
  const confirm = `${counted(ended.length, 'run')} will leave the inbox. They stay under Runs.`;
  return (
    <section class="sheet inbox" aria-label="Inbox">
      <header>
        <h1>Inbox</h1>
        {(inbox.items.length > SEARCH_FROM || search) && (
          <Search label="Find in the inbox" hint="Find a run, task or word" value={search} set={setSearch} />
        )}
        {ended.length > 1 && <Choices choices={[{ ...dismissal(ended), label: 'Dismiss all that ended', confirm }]} />}
      </header>
      <Problem text={inbox.problem ? `This list may be incomplete. ${inbox.problem}` : undefined} />
      {groups.slice(0, most).map(([id = '', items]) => (
        <Group key={id} run={runs.get(id)} items={items} />
      ))}
      {groups.length > most && (
        <button type="button" onClick={() => setMost(most + RUNS_AT_ONCE)}>
          Show more ({counted(groups.length - most, 'run')} left)
        </button>
      )}
      {groups.length === 0 && <Nothing isRead={inbox.keys !== undefined} isSearched={inbox.items.length > 0} />}
    </section>
  );
}

function Nothing({ isRead, isSearched }: { isRead: boolean; isSearched: boolean }): VNode {
  if (!isRead) return <p class="empty">Loading…</p>;
  if (isSearched) return <p class="none">Nothing in the inbox has those words.</p>;
  return <Empty title="Nothing waits for you">Questions, approvals, failures and results of all runs come here.</Empty>;
}

function Group({ run, items }: { run?: InboxRun; items: InboxItem[] }): VNode {
  const [most, setMost] = useState(ITEMS_AT_FIRST);
  return (
    <article aria-label={run?.title ?? 'The team'}>
      <header>
        <h2 class="clip" title={run?.title}>
          {run ? <a href={linkTo({ view: '', run: run.run })}>{run.title}</a> : 'The team'}
        </h2>
        {run && (
          <p class="muted">
            <Badge state={run.status} /> <code>{run.run}</code>
            {run.spent && <span>Spent {run.spent}</span>}
          </p>
        )}
        {run?.mark !== undefined && <Choices choices={[dismissal([run])]} />}
      </header>
      <ul>
        {items.slice(0, most).map((item) => (
          <Card key={item.key} item={item} />
        ))}
        {items.length > most && (
          <li class="item">
            <button type="button" onClick={() => setMost(most + ITEMS_AT_ONCE)}>
              Show more ({counted(items.length - most, 'item')} left)
            </button>
          </li>
        )}
      </ul>
    </article>
  );
}

function dismissal(runs: InboxRun[]): Choice {
  return { label: 'Dismiss', act: () => ({ act: 'dismiss', runs: runs.map(({ run, mark = 0 }) => ({ run, mark })) }) };
}
