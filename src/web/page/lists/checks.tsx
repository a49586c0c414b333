import type { VNode } from 'preact';
import type { RunChecks, RunHead } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { EvidenceList } from '../widgets/evidence.js';
import { Await } from '../widgets/parts.js';

export function Checks({ run }: { run: RunHead }): VNode {
  const loaded = useLoaded<RunChecks>('checks', { run: run.run }, `${run.status} ${run.since} ${run.head}`);
  return (
    <section class="sheet" aria-label="Checks">
      <Await loaded={loaded}>
        {({ base, head }) => (
          <>
            <h2>On the base</h2>
            <p class="muted">The project's own checks, run before any worker starts.</p>
            {base.length > 0 ? (
              <EvidenceList evidence={base} />
            ) : (
              <p class="none">
                None has run. They are listed under <code>verification</code> in the settings.
              </p>
            )}
            <h2>Integration</h2>
            <p class="muted">
              Every repeatable check of every task, run on the branch's head in a clean room. A long list is cut here;{' '}
              <code>troupe evidence</code> prints all of it.
            </p>
            {head.length > 0 ? (
              <EvidenceList evidence={head} />
            ) : (
              <p class="none">None has run. Integration starts when all tasks are accepted.</p>
            )}
          </>
        )}
      </Await>
    </section>
  );
}
