import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { RunHead } from '../../protocol.js';
import type { RunList } from '../../routes/runs.js';
import type { Live } from '../live.js';
import { useLoaded } from '../requests.js';
import { linkTo } from '../route.js';
import { Await, Badge, Elapsed, Empty, useNow } from '../widgets/parts.js';
import { day, money } from '../words.js';

const PAGE = 25;

export function Runs({ live: { run: shown, inbox } }: { live: Live }): VNode {
  const [more, setMore] = useState(0);
  // A busy run changes ten times a second, and the list is asked for once.
  const version = useMemo(() => inbox.version, [useNow(true)]);
  const loaded = useLoaded<RunList>('runs', { limit: PAGE + more }, version);
  if (!shown) return <NoRun />;
  return (
    <section class="sheet" aria-label="Runs">
      <h1>Runs</h1>
      <Await loaded={loaded}>
        {({ runs, total }) => (
          <>
            <table class="table runs">
              <thead>
                <tr>
                  <th>Run</th>
                  <th>Status</th>
                  <th>Started</th>
                  {['Accepted', 'Time', 'Cost'].map((name) => (
                    <th key={name} class="number">
                      {name}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {runs.map((run) => (
                  <Row key={run.run} head={run.run === shown.run ? shown : run} />
                ))}
              </tbody>
            </table>
            {total > runs.length && (
              <button type="button" onClick={() => setMore(more + PAGE)}>
                Show older runs
              </button>
            )}
          </>
        )}
      </Await>
    </section>
  );
}

function NoRun(): VNode {
  return (
    <Empty title="This team has no run yet">
      <a href={linkTo({ view: 'new' })}>Start one</a>, and it appears here as it happens.
    </Empty>
  );
}

function Row({ head }: { head: RunHead }): VNode {
  const { run, title, status, startedAt, stoppedAt, accepted, total, cost, pullRequest: pull } = head;
  return (
    <tr>
      <td>
        <a class="goal" href={linkTo({ view: '', run })} title={title}>
          {title}
        </a>
        <code class="muted">{run}</code>{' '}
        {pull && (
          <a href={linkTo({ view: 'deliver', run })}>
            Pull request {pull.number}, {pull.state}
          </a>
        )}
      </td>
      <td>
        <Badge state={status} />
      </td>
      <td>{day(startedAt)}</td>
      <td class="number" data-label="Accepted">
        {accepted.toLocaleString('en')} of {total.toLocaleString('en')}
      </td>
      <td class="number" data-label="Time">
        <Elapsed from={startedAt} to={stoppedAt} />
      </td>
      <td class="number" data-label="Cost">
        {money(cost)}
      </td>
    </tr>
  );
}
