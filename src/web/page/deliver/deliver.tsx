// The view in which a run's change leaves Troupe: for the person's branch, or for a pull request.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { WaysToDeliver } from '../../../team/runs/ways-to-deliver.js';
import { byUrgency } from '../../../views/status.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { linkTo } from '../route.js';
import { Folded } from '../widgets/folded.js';
import { Await, Empty, Sentence, useNow } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { hasEnded } from '../words.js';
import { Apply } from './apply.js';
import { PullRequest } from './pull-request.js';

// A checkout announces nothing when it moves.
const ASK_EVERY_MS = 5000;
const TASKS_AT_FIRST = 3;
const OPENINGS: Partial<Record<RunHead['status'], string>> = {
  accepted: 'The run is accepted.',
  running: 'The run is at work.',
};

export function Deliver({ run, tasks }: { run: RunHead; tasks: TaskRow[] }): VNode {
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
      <p class={status === 'accepted' || status === 'running' ? 'muted' : 'reason is-waiting'}>
        {OPENINGS[status] ?? `The run is ${status}, and only accepted work is delivered.`}{' '}
        <a href={linkTo({ view: 'review', run: run.run })}>Review its change</a>
      </p>
      <Unfinished run={run.run} tasks={tasks} />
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

/** The tasks that delivery waits for. */
function Unfinished({ run, tasks }: { run: string; tasks: TaskRow[] }): VNode | null {
  const open = tasks.filter(({ state }) => state !== 'accepted').sort(byUrgency);
  if (open.length === 0) return null;
  return (
    <ul class="points" aria-label="Not accepted">
      <Some all={open} first={TASKS_AT_FIRST} as="li">
        {({ key, id, state, reason }) => (
          <li key={key} class="prose">
            <a href={linkTo({ view: 'deliver', run, task: key })}>{id}</a>:{' '}
            <Folded text={reason ?? state} as={Sentence} />
          </li>
        )}
      </Some>
    </ul>
  );
}
