import type { VNode } from 'preact';
import type { CheckUnderWay } from '../../../machines/events.js';
import { checkInWords } from '../../../views/checking.js';
import type { RunChecks, RunHead, Seen } from '../../protocol.js';
import { useLoaded } from '../requests.js';
import { RunLogs } from '../task/logs.js';
import { EvidenceList } from '../widgets/evidence.js';
import { Await, Elapsed, Mark, Sentence } from '../widgets/parts.js';

export function Checks({ run }: { run: RunHead }): VNode {
  const { status, since, head, verdicts, checking = [] } = run;
  const loaded = useLoaded<RunChecks>('checks', { run: run.run }, `${status} ${since} ${head} ${verdicts}`);
  const on = (place: string): boolean => checking.some((check) => check.on === place && check.task === undefined);
  return (
    <section class="sheet" aria-label="Checks">
      {checking.length > 0 && <UnderWay checks={checking} />}
      <Await loaded={loaded}>
        {({ base, head }) => (
          <>
            <h2>On the base</h2>
            <p class="muted">
              The project's own checks, run before any worker starts. They are listed under <code>verification</code> in
              the settings.
            </p>
            <Results evidence={base} none={on('base') ? 'They are under way.' : 'None has ended.'} />
            <h2>Integration</h2>
            <p class="muted">Every repeatable check of every task, run on the branch's head in a clean room.</p>
            <Results
              evidence={head}
              none={
                on('head') ? 'They are under way.' : 'None has ended. Integration starts when all tasks are accepted.'
              }
            />
          </>
        )}
      </Await>
      <RunLogs run={run.run} isGrowing={status === 'running'} />
    </section>
  );
}

function UnderWay({ checks }: { checks: CheckUnderWay[] }): VNode {
  return (
    <>
      <h2>Under way</h2>
      <ul class="under-way">
        {checks.map((check) => (
          <li key={check.job}>
            <Mark state="running" />
            <span class="prose" title={check.command}>
              <Sentence text={checkInWords(check)} />
            </span>
            <span class="muted number">
              <Elapsed from={check.since} />
            </span>
          </li>
        ))}
      </ul>
    </>
  );
}

function Results({ evidence, none }: { evidence: Seen[]; none: string }): VNode {
  return evidence.length > 0 ? <EvidenceList evidence={evidence} /> : <p class="none">{none}</p>;
}
