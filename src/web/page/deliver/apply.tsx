import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { shortHash } from '../../../common/caps.js';
import type { Delivery } from '../../../team/runs/delivery.js';
import type { ActResult } from '../../acts/index.js';
import type { RunHead } from '../../protocol.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Badge } from '../widgets/parts.js';

export function Apply({ run, checkout, onDone }: { run: RunHead; checkout: Delivery; onDone(): void }): VNode {
  const [outcome, setOutcome] = useState<ActResult<'apply'>>();
  const { onto, isApplied, hasMoved } = checkout;
  const branch = onto ?? 'the detached HEAD';
  const apply: Choice = {
    label: 'Apply',
    primary: !run.forge,
    confirm: `Its commits are added to ${branch}, and your files change.`,
    meanwhile: hasMoved ? `Applying. The change goes to ${branch} as soon as the run has passed again.` : 'Applying…',
    act: () => ({ act: 'apply', run: run.run, head: run.head ?? '', onto }),
    onDone(result) {
      setOutcome(result as ActResult<'apply'>);
      onDone();
    },
  };
  return (
    <section aria-label="Your branch">
      <h2>Your branch {isApplied && <Badge state="accepted">applied</Badge>}</h2>
      <p class="prose">
        {isApplied ? 'The change is in ' : 'Brings the change to '}
        <code>{branch}</code>.{!isApplied && ' Nothing is pushed.'}
        {hasMoved && ' The branch has moved since the run was checked, so the two are first merged and checked again.'}
      </p>
      {outcome?.applied === false && !isApplied && (
        <p class="reason is-failed" role="alert">
          Nothing was applied: merged with your branch, the run was no longer accepted.
        </p>
      )}
      {isApplied && !!outcome?.commits.length && (
        <ul class="points">
          {outcome.commits.map(({ commit, subject }) => (
            <li key={commit} class="prose">
              <code>{shortHash(commit)}</code> {subject}
            </li>
          ))}
        </ul>
      )}
      {/* It stays while the run is checked again, to show how that went. */}
      <Choices choices={!isApplied && run.status === 'accepted' ? [apply] : []} />
    </section>
  );
}
