import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { checkInWords } from '../../../views/checking.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import { linkTo } from '../route.js';
import { Choices } from '../widgets/controls.js';
import { Badge, Elapsed, Sentence } from '../widgets/parts.js';
import { day, hasEnded, money, tokens } from '../words.js';
import { amendChoices, cancelChoices } from './choices.js';

const BAR_ORDER = [
  'accepted',
  'verified',
  'produced',
  'running',
  'waiting',
  'interrupted',
  'failed',
  'blocked',
  'cancelled',
  'pending',
];

export function RunHeader({ run, tasks }: { run: RunHead; tasks: TaskRow[] }): VNode {
  const { cost, status } = run;
  const outcome = run.goal?.state === 'answered' ? undefined : run.reason;
  const states = tasks.filter(({ mission }) => mission === undefined).map(({ state }) => state);
  return (
    <section class="run" aria-label="Run">
      <div class="run-name">
        <h1>
          <Title text={run.title} />{' '}
          <span role="status">
            <Badge state={status} />
          </span>
        </h1>
        <p class="muted clip">
          <Byline run={run} />
        </p>
      </div>
      <dl class="figures">
        <div class="progress">
          <dt>Accepted</dt>
          <dd>
            {run.accepted.toLocaleString('en')} of {run.total.toLocaleString('en')}
            <span class="bar" aria-hidden="true">
              {BAR_ORDER.map((state) => {
                const count = states.filter((each) => each === state).length;
                return count > 0 && <i key={state} class={`is-${state}`} style={{ flexGrow: count }} />;
              })}
            </span>
          </dd>
        </div>
        <div>
          <dt>Time</dt>
          <dd>
            <Elapsed from={run.startedAt} to={run.stoppedAt} />
          </dd>
        </div>
        {cost.launches > 0 && (
          <div>
            <dt>Tokens</dt>
            <dd>{tokens(cost.inputTokens + cost.outputTokens)}</dd>
          </div>
        )}
        <div>
          <dt>Cost</dt>
          <dd>{money(cost)}</dd>
        </div>
      </dl>
      <Choices key={run.run} choices={[...amendChoices(run), ...cancelChoices(run)]} />
      {hasEnded(status) && outcome && (
        <p class="run-reason muted">
          <Sentence text={outcome} />
        </p>
      )}
    </section>
  );
}

/** While the whole is checked no task moves, so the check takes this line. A line of its own would shift the page. */
function Byline({ run }: { run: RunHead }): VNode {
  const check = run.checking?.find(({ task }) => task === undefined);
  if (check)
    return (
      <a href={linkTo({ view: 'checks', run: run.run })}>
        <Sentence text={checkInWords(check)} /> (<Elapsed from={check.since} />)
      </a>
    );
  return (
    <>
      <code>{run.branch ?? run.run}</code>
      {run.head && (
        <>
          {' '}
          at <code>{run.head.slice(0, 7)}</code>
        </>
      )}{' '}
      · {day(run.startedAt)}
    </>
  );
}

/** One line, until it is pressed. */
function Title({ text }: { text: string }): VNode {
  const [isWhole, setWhole] = useState(false);
  return (
    <button
      type="button"
      class={`title ${isWhole ? 'prose' : 'clip'}`}
      aria-expanded={isWhole}
      onClick={() => setWhole(!isWhole)}
    >
      {text}
    </button>
  );
}
