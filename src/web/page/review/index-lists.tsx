// The lists by which one jumps to a file or a comment.
import type { VNode } from 'preact';
import type { ChangedFile } from '../../../team/watching/change-reader.js';
import { describePlace, type Thread } from '../../../views/threads.js';
import { Exact } from '../change/exact.js';
import { Tally } from '../change/file.js';
import { Mark } from '../widgets/parts.js';
import type { Pending } from './pending.js';
import { MARKS } from './thread.js';
import type { Viewed } from './viewed.js';

/** `element` is the id of a place within the file. */
type GoTo = (path: string | undefined, element?: string) => void;

export function FileIndex({ files, viewed, goTo }: { files: ChangedFile[]; viewed: Viewed; goTo: GoTo }): VNode {
  return (
    <ul>
      {files.map((file) => {
        const { key, path } = file;
        const [slash, isViewed] = [path.lastIndexOf('/'), viewed.of(file) === true];
        return (
          <li key={key}>
            <button type="button" title={path} class={isViewed ? 'is-viewed' : ''} onClick={() => goTo(path)}>
              <span class="clip">
                <Exact text={path.slice(slash + 1)} />{' '}
                <span class="muted">
                  <Exact text={path.slice(0, slash + 1)} />
                </span>
              </span>
              {isViewed ? <Mark state="accepted" /> : <Tally files={[file]} />}
            </button>
          </li>
        );
      })}
    </ul>
  );
}

export function TalkIndex({ threads, drafts, goTo }: { threads: Thread[]; drafts: Pending[]; goTo: GoTo }): VNode {
  return (
    <>
      {drafts.length > 0 && <h3>Not sent</h3>}
      <ul>
        {drafts.map((draft) => {
          const thread = threads.find(({ id }) => id === draft.thread);
          return (
            <li key={draft.id}>
              <button type="button" onClick={() => goTo((thread?.now ?? draft).path, `draft ${draft.id}`)}>
                <span class="clip">On {describePlace(thread?.on ?? draft)}</span>
              </button>
            </li>
          );
        })}
      </ul>
      {threads.length > 0 && <h3>Threads</h3>}
      <ul>
        {threads.map(({ id, on, now, comments }) => (
          <li key={id}>
            <button
              type="button"
              title={`${describePlace(on)}: ${comments.at(-1)?.standing}`}
              onClick={() => goTo(now.path, `thread ${id}`)}
            >
              <Mark state={MARKS[comments.at(-1)?.state ?? 'kept']} />
              <span class="clip">{comments[0]?.text}</span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

/** To the first of the elements that is there. A better one may yet come, with its file's lines. */
export function scrollTo(list: HTMLElement, ids: string[]): () => void {
  const go = (): void => {
    const target = ids.map((id) => document.getElementById(id)).find(Boolean);
    target?.scrollIntoView({ block: 'start' });
    target?.focus({ preventScroll: true });
    if (!list.querySelector('.note[aria-busy]')) loading.disconnect();
  };
  const loading = new MutationObserver(go);
  loading.observe(list, { childList: true, subtree: true });
  go();
  return () => loading.disconnect();
}
