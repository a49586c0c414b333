import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { describePlace } from '../../../views/threads.js';
import { Exact } from '../change/exact.js';
import { useDraft } from '../drafts.js';
import { focus, type Pending, textKeyOf } from './pending.js';
import type { Scope } from './scope.js';

/** A comment that is not sent yet. `isApart` says that it does not stand under its line. */
export function Draft({ draft, scope, isApart }: { draft: Pending; scope: Scope; isApart?: boolean }): VNode {
  const { id, isOpen, thread, quote } = draft;
  const { pending } = scope;
  const [text, setText] = useDraft(textKeyOf(id));
  const [isAsking, setAsking] = useState(false);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (focus.on !== id) return;
    focus.on = undefined;
    field.current?.focus();
  }, [id]);
  const close = (): void => {
    pending.close([id]);
    if (focus.back instanceof HTMLElement) focus.back.focus({ preventScroll: true });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isEnter = event.key === 'Enter' && !event.shiftKey;
    if (event.isComposing || !(isEnter || event.key === 'Escape')) return;
    event.preventDefault();
    // With Ctrl, the view sends the whole review.
    if (event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    close();
  };
  const label = thread ? 'Your reply' : `Your comment on ${describePlace(draft)}`;
  return (
    <article
      class="comment"
      id={`draft ${id}`}
      tabIndex={-1}
      aria-label={`Not sent: ${thread ? 'a reply' : describePlace(draft)}`}
    >
      {isApart && quote !== undefined && (
        <pre class="quote">
          <span class="muted">{describePlace(draft)} </span>
          <Exact text={quote} />
        </pre>
      )}
      {isOpen ? (
        <>
          <textarea
            ref={field}
            id={textKeyOf(id)}
            rows={2}
            aria-label={label}
            placeholder={label}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={onKeyDown}
          />
          <footer>
            <button type="button" onClick={close}>
              {text.trim() ? 'Add to review' : 'Close'}
            </button>
            <span class="muted small">Enter adds it. Ctrl-Enter sends the review.</span>
          </footer>
        </>
      ) : (
        <>
          <header>
            <b>You</b> <span class="tag caution">not sent</span>
            <button type="button" class="quiet" onClick={() => pending.edit(id)}>
              Edit
            </button>
            <button
              type="button"
              class="quiet"
              onBlur={() => setAsking(false)}
              onClick={({ detail }) => detail < 2 && (isAsking ? pending.remove([id]) : setAsking(true))}
            >
              {isAsking ? 'Delete it for good' : 'Delete'}
            </button>
          </header>
          <p class="prose">{text}</p>
        </>
      )}
    </article>
  );
}
