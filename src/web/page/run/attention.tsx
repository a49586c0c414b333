import type { VNode } from 'preact';
import { counted } from '../../../common/counted.js';
import type { InboxItem } from '../../../views/inbox-list.js';
import { ItemChoices, ItemMark, ItemTitle } from '../inbox/item.js';
import type { Live } from '../live.js';
import { linkTo, type Route } from '../route.js';
import { Choices } from '../widgets/controls.js';
import { Reason } from '../widgets/parts.js';

const MOST_SHOWN = 3;

/** Above every view but the inbox: what the shown run waits for, and a line on the other runs. */
export function Attention({ live: { inbox, run: head }, route }: { live: Live; route: Route }): VNode | null {
  if (route.view === 'inbox') return null;
  const run = head?.run;
  // A result has tabs of its own, and the team's limits a line.
  const isOwn = (item: InboxItem): boolean => item.run === run && run !== undefined;
  const here = inbox.items.filter((item) => (isOwn(item) ? item.cause !== 'review' : !item.run && item.question));
  const elsewhere = inbox.items.filter((item) => !isOwn(item) && (item.run || !item.question)).length;
  const hasNewer = route.run !== undefined && run !== undefined && inbox.newest !== undefined && inbox.newest !== run;
  const isDismissed = run !== undefined && inbox.dismissed.includes(run);
  return (
    <>
      {here.length > 0 && <Strip items={here} route={route} />}
      {(elsewhere > 0 || hasNewer || isDismissed) && (
        <section class="elsewhere" aria-label="Elsewhere">
          {elsewhere > 0 && (
            <a href={linkTo({ view: 'inbox', run: route.run })}>
              {counted(elsewhere, 'item')} {elsewhere === 1 ? 'waits' : 'wait'} elsewhere
            </a>
          )}
          {hasNewer && <a href={linkTo({ view: '' })}>There is a newer run</a>}
          {isDismissed && (
            <Choices choices={[{ label: 'Put it back in the inbox', act: () => ({ act: 'undismiss', run }) }]} />
          )}
        </section>
      )}
    </>
  );
}

function Strip({ items, route }: { items: InboxItem[]; route: Route }): VNode {
  const view = route.view === 'tasks' || route.view === 'timeline' ? route.view : 'graph';
  return (
    <section class="attention" aria-label="Waiting for you">
      <h2>
        Waiting for you <span class="count">{items.length}</span>
        <a class="in-full" href={linkTo({ view: 'inbox', run: route.run })}>
          {items.length > MOST_SHOWN ? 'Show all' : 'Show in full'}
        </a>
      </h2>
      <ul>
        {items.slice(0, MOST_SHOWN).map((item) => (
          <li key={item.key}>
            <ItemMark item={item} />
            <p>
              <ItemTitle item={item} view={view} />
              <span class="why">
                {item.plan ? (
                  route.view !== 'plan' && <a href={linkTo({ view: 'plan', run: item.run })}>Read the plan</a>
                ) : (
                  <Reason text={item.detail ?? ''} cause={item.cause} />
                )}
              </span>
              {item.cautions.length > 0 && (
                <span class="why tag caution">{counted(item.cautions.length, 'caution')}</span>
              )}
            </p>
            <ItemChoices item={item} />
          </li>
        ))}
      </ul>
    </section>
  );
}
