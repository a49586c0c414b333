import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { linkTo, type Route } from '../route.js';
import { Choices } from '../widgets/controls.js';
import { Mark, Sentence } from '../widgets/parts.js';
import type { Need } from './needs.js';
import { PlanSummary } from './plan-summary.js';

const SHOWN_AT_FIRST = 3;

/** What waits for a person, above every view. */
export function Attention({ needs, route }: { needs: Need[]; route: Route }): VNode | null {
  const [showsAll, setShowsAll] = useState(false);
  if (needs.length === 0) return null;
  const view = route.view === 'tasks' || route.view === 'timeline' ? route.view : 'graph';
  return (
    <section class="attention" aria-label="Waiting for you">
      <h2>
        Waiting for you <span class="count">{needs.length}</span>
        {needs.length > SHOWN_AT_FIRST && (
          <button type="button" class="quiet" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Show fewer' : 'Show all'}
          </button>
        )}
      </h2>
      <ul>
        {needs
          .slice(0, showsAll ? undefined : SHOWN_AT_FIRST)
          .map(({ key, state, task, title, reason = '', choices, goal }) => (
            <li key={key}>
              <Mark state={state} />
              <p>
                <b>
                  {task && <a href={linkTo({ view, run: route.run, task: task.key })}>{task.id}</a>}
                  {task && ' '}
                  {title}
                </b>
                <span class="why">
                  <Sentence text={reason} />
                </span>
              </p>
              <Choices choices={choices} open={choices[0]?.asks !== undefined} />
              {goal?.proposal && <PlanSummary goal={goal.text} proposal={goal.proposal} />}
            </li>
          ))}
      </ul>
    </section>
  );
}
