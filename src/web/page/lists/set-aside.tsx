import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SetAside } from '../../../views/set-aside.js';
import { useLoaded } from '../requests.js';
import { Await, Empty, Sentence, useNow } from '../widgets/parts.js';
import { day } from '../words.js';

// What is no envelope on an event subject announces nothing, and is found only by asking.
const ASK_EVERY_MS = 10_000;
const PAGE = 200;

export function SetAsideView({ count }: { count: number }): VNode {
  const [limit, setLimit] = useState(PAGE);
  const loaded = useLoaded<SetAside[]>('set-aside', { limit }, `${count} ${useNow(true, ASK_EVERY_MS)}`);
  return (
    <Await loaded={loaded}>
      {(mail) => <Entries mail={mail} onOlder={mail.length < limit ? undefined : () => setLimit(limit + PAGE)} />}
    </Await>
  );
}

function Entries({ mail, onOlder }: { mail: SetAside[]; onOlder?(): void }): VNode {
  if (mail.length === 0)
    return (
      <Empty title="Nothing is set aside">
        Mail that is malformed, too large, or that its receiver cannot handle is kept here.
      </Empty>
    );
  return (
    <section class="sheet" aria-label="Set aside">
      <h1>Set aside</h1>
      <p class="muted">Nobody could handle this mail. The team went on without it.</p>
      <ul class="cards">
        {mail.toReversed().map(({ at, to, reason, seq, excerpt }, index) => (
          <li key={index}>
            <p class="prose">
              <b>For {to.replace(/^member\./, '')}:</b> <Sentence text={reason} />
            </p>
            <p class="muted small">
              {day(at)}
              {seq !== undefined && excerpt?.endsWith('…') && ` · The whole of it is message ${seq} of the mail log.`}
            </p>
            {excerpt && <pre>{excerpt}</pre>}
          </li>
        ))}
      </ul>
      {onOlder && (
        <button type="button" onClick={onOlder}>
          Show older mail
        </button>
      )}
    </section>
  );
}
