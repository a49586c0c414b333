import type { VNode } from 'preact';
import type { RunHead } from '../../protocol.js';
import { Folded } from '../widgets/folded.js';
import { LogFiles, useLogs, workIn } from './logs.js';

/** What the planner reads, edits and runs, while the run has no tasks to show. */
export function PlannerAtWork({ run }: { run: RunHead }): VNode {
  const { value = [] } = useLogs({ run: run.run }, run.status === 'running', run.status);
  return (
    <section class="sheet" aria-label="The planner">
      <h2>{run.status === 'running' ? 'The plan is being made' : 'There is no plan yet'}</h2>
      <p class="muted prose">
        <Folded text={run.goal?.text ?? ''} />
      </p>
      <LogFiles logs={workIn(value)} open={1} />
    </section>
  );
}
