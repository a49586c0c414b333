// What the page has to say about itself, whichever view is open.
import type { VNode } from 'preact';
import { notices } from './acting.js';
import { connection } from './connection.js';
import { useShared } from './shared.js';
import { Sentence } from './widgets/parts.js';

export function ConnectionNotice(): VNode | null {
  const state = useShared(connection);
  if (state === 'lost')
    return (
      <p class="notice" role="alert">
        <b>Connection lost.</b> What you see may be out of date. Trying again…
      </p>
    );
  if (state !== 'refused') return null;
  return (
    <p class="notice" role="alert">
      <b>The server refused this page.</b> If <code>troupe ui</code> was started again, open the address that it
      printed.
    </p>
  );
}

/** They lie over the page, so that they move no button, and stay until they are dismissed. */
export function ActNotices(): VNode | null {
  const shown = useShared(notices);
  if (shown.length === 0) return null;
  return (
    <section class="act-notices" aria-label="Notices">
      {shown.map((notice, index) => (
        <div key={index} class={notice.isMishap ? 'mishap' : ''} role="alert">
          <p class="prose">
            {notice.label && <b>{notice.label}: </b>}
            <Sentence text={notice.message} />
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
