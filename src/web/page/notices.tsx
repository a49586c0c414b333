// What the page has to say about itself, whichever view is open.
import type { VNode } from 'preact';
import { notices } from './acting.js';
import { connection } from './connection.js';
import { linkTo } from './route.js';
import { useShared } from './shared.js';
import { Advice, Empty } from './widgets/parts.js';

export function ConnectionNotice(): VNode | null {
  const state = useShared(connection);
  if (state === 'lost')
    return (
      <p class="notice" role="alert">
        <b>Connection lost.</b> What you see may be out of date, and nothing can be sent. Trying again… If{' '}
        <code>troupe ui</code> was stopped, start it again. What you have typed is kept.
      </p>
    );
  if (state !== 'refused') return null;
  return (
    <p class="notice" role="alert">
      <b>This page's address is out of date.</b> Open the one that <code>troupe ui</code> printed when it last started.
      This tab then goes on too, with what you have typed.
    </p>
  );
}

export function UnknownRun({ why }: { why: string }): VNode {
  return (
    <Empty title="No such run">
      <Advice text={why} /> <a href={linkTo({ view: 'runs' })}>See the team's runs</a>.
    </Empty>
  );
}

/** They stand at the foot of the page until they are dismissed. */
export function ActNotices(): VNode | null {
  const shown = useShared(notices);
  if (shown.length === 0) return null;
  return (
    <section class="act-notices" aria-label="Notices">
      {shown.map((notice, index) => (
        <div key={index} class={notice.isMishap ? 'mishap' : ''} role="alert">
          <p class="prose">
            {notice.label && <b>{notice.label}: </b>}
            <Advice text={notice.message} />
          </p>
          <button type="button" class="quiet" onClick={() => notices.set(shown.filter((each) => each !== notice))}>
            Dismiss
          </button>
          {notice.text && (
            <figure>
              <figcaption class="muted small">You wrote</figcaption>
              <pre>{notice.text}</pre>
            </figure>
          )}
        </div>
      ))}
    </section>
  );
}
