// The view in which a run's change leaves Troupe: for the person's branch, or for a pull request.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { WaysToDeliver } from '../../../team/runs/ways-to-deliver.js';
import type { RunHead } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { linkTo } from '../route.js';
import { Await, Empty, useNow } from '../widgets/parts.js';
import { hasEnded } from '../words.js';
import { Apply } from './apply.js';
import { PullRequest } from './pull-request.js';

// A checkout announces nothing when it moves.
const ASK_EVERY_MS = 5000;

export function Deliver({ run }: { run: RunHead }): VNode {
  const [acts, setActs] = useState(0);
  const version = [acts, run.head, run.status, run.forge?.state, useNow(true, ASK_EVERY_MS)].join(' ');
  const loaded = useLoaded<WaysToDeliver>('delivery', { run: run.run }, version);
  const onDone = (): void => setActs((count) => count + 1);
  const { head, base, status } = run;
  if ((!head || head === base) && !run.forge)
    return hasEnded(status) ? (
      <Empty title="There is nothing to deliver">This run changed no files.</Empty>
    ) : (
      <Empty title="There is nothing to deliver yet">A change can be delivered once its run is accepted.</Empty>
    );
  return (
    <section class="sheet deliver" aria-label="Deliver">
      <p class={status === 'accepted' ? 'muted' : 'reason is-waiting'}>
        {status === 'accepted' ? 'The run is accepted.' : `The run is ${status}, and only accepted work is delivered.`}{' '}
        <a href={linkTo({ view: 'review', run: run.run })}>Review its change</a>
      </p>
      <Await loaded={loaded}>
        {({ checkout, forge }) => (
          <div class="cards">
            {checkout && run.pullRequest?.state !== 'merged' && <Apply run={run} checkout={checkout} onDone={onDone} />}
            <PullRequest run={run} way={forge} onDone={onDone} />
          </div>
        )}
      </Await>
    </section>
  );
}
