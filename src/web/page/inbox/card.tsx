import type { ComponentChildren, VNode } from 'preact';
import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import type { InboxItem } from '../../../views/inbox-list.js';
import type { RunChecks, TaskDetail } from '../../protocol.js';
import { ChangeView } from '../change/change-view.js';
import { useLoaded } from '../requests.js';
import { PlanSummary } from '../run/plan-summary.js';
import { Cautions } from '../task/cautions.js';
import { EvidenceList } from '../widgets/evidence.js';
import { Await, Mark, Outside, Reason, Sentence, useNow } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { age, day } from '../words.js';
import { ItemChoices, ItemMark, ItemTitle } from './item.js';

const AGE_EVERY_MS = 30_000;

/** One item, with all that is needed to decide it. */
export const Card = memo(function Card({ item }: { item: InboxItem }): VNode {
  const { run, task, cause, since, detail, failed, cautions, plan } = item;
  const now = useNow(true, AGE_EVERY_MS);
  const hasChange = task ? task.hasChange : cause === 'review' || cause === 'forge';
  return (
    <li class="item">
      <h3>
        <ItemMark item={item} />
        <ItemTitle item={item} view="graph" />
        {since && (
          <time class="muted" dateTime={since} title={day(since)}>
            {age(now - Date.parse(since))}
          </time>
        )}
      </h3>
      {task && <p class="muted prose">{task.description}</p>}
      {detail && detail !== plan?.goal && !failed.includes(detail) && (
        <p class="prose">
          <Reason text={detail} cause={item.cause} />
        </p>
      )}
      {item.url && (
        <p>
          <Outside url={item.url} text="Read it on the forge" />
        </p>
      )}
      {plan && <PlanSummary {...plan} run={run} />}
      <Cautions cautions={cautions} />
      {failed.length > 0 && (
        <ul class="failed" aria-label="Failed checks">
          <Some all={failed} first={5} as="li">
            {(text, index) => (
              <li key={index}>
                <Mark state="failed" />
                <span class="prose">
                  <Sentence text={text} />
                </span>
              </li>
            )}
          </Some>
        </ul>
      )}
      {run && (item.hasEvidence || hasChange) && (
        <div class="folds">
          {item.hasEvidence && (
            <Fold title="Evidence">{task ? <TaskEvidence run={run} task={task} /> : <RunEvidence run={run} />}</Fold>
          )}
          {hasChange && (
            <Fold title="The change">
              <ChangeView of={{ run, id: task?.id, mission: task?.mission }} version={item.key} />
            </Fold>
          )}
        </div>
      )}
      <ItemChoices item={item} />
    </li>
  );
});

/** What is in it is loaded only once it is opened. */
function Fold({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children}
    </details>
  );
}

function TaskEvidence({ run, task: { id, mission } }: { run: string; task: { id: string; mission?: string } }): VNode {
  const loaded = useLoaded<TaskDetail>('task', { run, id, mission });
  return <Await loaded={loaded}>{({ evidence }) => <EvidenceList evidence={evidence} />}</Await>;
}

function RunEvidence({ run }: { run: string }): VNode {
  const loaded = useLoaded<RunChecks>('checks', { run });
  return <Await loaded={loaded}>{({ base, head }) => <EvidenceList evidence={head.length > 0 ? head : base} />}</Await>;
}
