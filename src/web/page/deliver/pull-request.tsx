import type { VNode } from 'preact';
import type { Checks } from '../../../machines/escort/standing.js';
import type { WaysToDeliver } from '../../../team/runs/ways-to-deliver.js';
import { describeChecks, describeEscort, describeReviews, needsPublishing } from '../../../views/forge.js';
import type { RunHead } from '../../protocol.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Advice, Badge, Mark, Outside, type State } from '../widgets/parts.js';

interface Props {
  run: RunHead;
  way: WaysToDeliver['forge'];
  onDone(): void;
}

const PULL_STATES = { open: 'running', merged: 'accepted', closed: 'cancelled' } satisfies Record<string, State>;
const CHECK_STATES = { pending: 'running', green: 'accepted', red: 'failed' } satisfies Record<string, State>;

export function PullRequest({ run, way, onDone }: Props): VNode {
  const { pullRequest: pull, issue, forge } = run;
  const remark = describeEscort(run);
  const isNeglected = forge && forge.state !== 'ended' && 'name' in way && !way.isLookedAfter;
  const lookAfter: Choice = { label: 'Look after it here', act: () => ({ act: 'look-after', run: run.run }), onDone };
  return (
    <section aria-label="Pull request">
      <h2>
        {pull ? <Outside url={pull.url} text={`Pull request ${pull.number}`} /> : 'A pull request'}{' '}
        {pull && <Badge state={PULL_STATES[pull.state]}>{pull.state}</Badge>}
      </h2>
      <p class="prose">
        {'problem' in way ? (
          <Advice text={way.problem} />
        ) : (
          <>
            On <code>{way.name}</code>
            {way.base && `, into ${way.base}`}
            {issue && ', for '}
            {issue && <Outside url={issue.url} text={`issue ${issue.number}`} />}.
          </>
        )}
      </p>
      {remark && (
        <p class="reason prose is-waiting">
          <Advice text={remark} />
        </p>
      )}
      {forge && pull?.state === 'open' && (
        <>
          <h3>{describeChecks(forge) || 'No CI has reported on its last commit.'}</h3>
          {forge.checks && <CheckList checks={forge.checks} />}
          <h3>{forge.reviews ? 'Reviews' : 'Nobody has approved it, or asked for changes.'}</h3>
          <ul class="points">
            {describeReviews(forge).map((line) => (
              <li key={line} class="prose">
                {line}
              </li>
            ))}
          </ul>
        </>
      )}
      {isNeglected && (
        <p class="reason is-waiting">No host is looking after it, so this may be out of date and comments wait.</p>
      )}
      {pull?.state === 'open' && !isNeglected && forge?.state !== 'ended' && (
        <p class="muted">Its owners see to red CI, comments and conflicts.</p>
      )}
      <Choices
        choices={[...('name' in way ? publishing(run, way, onDone) : []), ...(isNeglected ? [lookAfter] : [])]}
      />
    </section>
  );
}

function publishing(run: RunHead, forge: { name: string; base?: string }, onDone: () => void): Choice[] {
  const { head, status, pullRequest } = run;
  if (status !== 'accepted' || !head || !needsPublishing(run) || run.forge?.state === 'working') return [];
  const usual = forge.base ?? 'its default branch';
  return [
    {
      label: pullRequest ? 'Update the pull request' : 'Open a pull request',
      ...(!run.forge && { asks: `The branch to merge into (empty: ${usual})`, optional: true }),
      confirm: (base = usual) =>
        `${run.branch} is pushed to ${forge.name}, for others to see, and proposed for ${base}.`,
      act: (base = forge.base) => ({ act: 'pr', run: run.run, head, base }),
      onDone,
    },
  ];
}

function CheckList({ checks: { listed, total } }: { checks: Checks }): VNode {
  return (
    <ul class="checks">
      {listed.map(({ name, state, url }, index) => (
        <li key={index}>
          <Mark state={CHECK_STATES[state]} />
          <span class="prose">{url ? <Outside url={url} text={name} /> : name}</span>
          <span class="muted">{state}</span>
        </li>
      ))}
      {total > listed.length && <li class="muted">The pull request has the other {total - listed.length}.</li>}
    </ul>
  );
}
