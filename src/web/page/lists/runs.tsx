import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RunHead } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { linkTo } from '../route.js';
import { Await, Badge, Elapsed, Empty } from '../widgets/parts.js';
import { day, hasEnded, money } from '../words.js';

const PAGE = 25;

export function Runs({ shown }: { shown: RunHead }): VNode {
  const [limit, setLimit] = useState(PAGE);
  const loaded = useLoaded<{ runs: RunHead[]; total: number }>('runs', { limit }, shown.run);
  return (
    <section class="sheet" aria-label="Runs">
      <h1>Runs</h1>
      <Await loaded={loaded}>
        {({ runs, total }) => (
          <>
            <table class="table">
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
                  <Row key={run.run} run={run.run === shown.run ? shown : run} />
                ))}
              </tbody>
            </table>
            {total > runs.length && (
              <button type="button" onClick={() => setLimit(limit + PAGE)}>
                Show older runs
              </button>
            )}
          </>
        )}
      </Await>
    </section>
  );
}

export function NoRun(): VNode {
  return (
    <Empty title="This team has no run yet">
      Start one with <code>troupe run plan.yaml</code>, and it appears here as it happens.
    </Empty>
  );
}

function Row({ run: { run, project, status, startedAt, since, accepted, total, cost } }: { run: RunHead }): VNode {
  return (
    <tr>
      <td class="prose">
        <a href={linkTo({ view: 'graph', run })}>
          <b>{project}</b>
        </a>{' '}
        <code class="muted">{run}</code>
      </td>
      <td>
        <Badge state={status} />
      </td>
      <td>{day(startedAt)}</td>
      <td class="number">
        {accepted.toLocaleString('en')} of {total.toLocaleString('en')}
      </td>
      <td class="number">
        <Elapsed from={startedAt} to={hasEnded(status) ? since : undefined} />
      </td>
      <td class="number">{money(cost)}</td>
    </tr>
  );
}
