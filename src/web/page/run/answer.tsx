import { Fragment, type VNode } from 'preact';
import type { RunHead } from '../../protocol.js';
import type { RunAnswer } from '../../routes/answer.js';
import { useLoaded } from '../requests.js';
import { Await, Empty } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { hasEnded } from '../words.js';

export function endsWithAnswer({ mode, goal }: RunHead): boolean {
  return mode !== undefined || goal?.state === 'answered';
}

/** What a map, a delegated request or a question ended with. A map shows its results as they come. */
export function Answer({ run }: { run: RunHead }): VNode {
  const loaded = useLoaded<RunAnswer>('answer', { run: run.run }, `${run.since} ${run.accepted}`);
  const planners = run.goal?.state === 'answered' ? run.goal.reason : undefined;
  return (
    <section class="sheet" aria-label="The answer">
      <Await loaded={loaded}>
        {({ answer = planners, remarks = [], items = [] }) => (
          <>
            {hasEnded(run.status) && answer ? (
              <pre class="answer">{answer}</pre>
            ) : (
              <Empty title={hasEnded(run.status) ? 'There is no answer' : 'There is no answer yet'}>
                {run.mode?.name === 'map' && `${items.length} of ${run.mode.items} items have a result.`}
              </Empty>
            )}
            {remarks.map(({ title, lines }) => (
              <Fragment key={title}>
                <h2>{title}</h2>
                <ul class="points">
                  <Some all={lines} as="li">
                    {(line, index) => (
                      <li key={index} class="prose">
                        {line}
                      </li>
                    )}
                  </Some>
                </ul>
              </Fragment>
            ))}
            {items.length > 0 && <h2>Each item's result</h2>}
            <Some all={items}>
              {({ id, text, confidence, assumptions }) => (
                <details key={id} class="file" open={items.length <= OPEN_UP_TO}>
                  <summary>
                    <code class="prose">{id}</code>
                    {confidence !== null && <span class="tag">confidence {confidence}</span>}
                  </summary>
                  <pre>{[text, ...assumptions.map((each) => `Assumed: ${each}`)].join('\n')}</pre>
                </details>
              )}
            </Some>
          </>
        )}
      </Await>
    </section>
  );
}

const OPEN_UP_TO = 10;
