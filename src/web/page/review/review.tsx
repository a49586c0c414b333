// The view in which a run's whole change is read and commented on.
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import { groupBy } from '../../../common/group-by.js';
import type { ReviewedFile, RunReview } from '../../../team/review/review.js';
import { isFeedback } from '../../../views/status.js';
import { describePlace, whatFollows } from '../../../views/threads.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import { useAct } from '../acting.js';
import { ChangeView, FILES_A_PAGE, FileFilter, matching, useOpenFiles } from '../change/change-view.js';
import { Exact } from '../change/exact.js';
import { Tally } from '../change/file.js';
import { Pager } from '../change/pager.js';
import { draftAt } from '../drafts.js';
import type { Live } from '../live.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { ActButton, Problem } from '../widgets/controls.js';
import { Await, Empty, Mark, useNow } from '../widgets/parts.js';
import { textKeyOf, usePending } from './pending.js';
import { ReviewFile } from './review-file.js';
import type { Scope, Talk } from './scope.js';
import { MARKS, TalkAt } from './thread.js';
import { useViewed } from './viewed.js';

interface Props {
  live: Live;
  run: RunHead;
  tasks: TaskRow[];
  route: Route;
}

/** A comment that is only kept does not move the run, so the feed does not tell of it. */
const LOOK_FOR_COMMENTS_MS = 2000;

export function Review(props: Props): VNode {
  const { run, tasks, live } = props;
  const [reloads, setReloads] = useState(0);
  const now = useNow(live.connection === 'live', LOOK_FOR_COMMENTS_MS);
  const revision = useLoaded<number>('review/revision', { run: run.run }, now).value;
  const rounds = tasks.filter(isFeedback).map(({ id, state, reason }) => [id, state, reason]);
  const version = JSON.stringify([
    reloads,
    revision,
    live.connection,
    run.head,
    run.status,
    run.accepted,
    run.pullRequest?.state,
    rounds,
  ]);
  const loaded = useLoaded<RunReview>('review', { run: run.run }, version);
  return (
    <section class="review" aria-label="Review">
      <Await loaded={loaded}>
        {(review) =>
          review.head && review.files.length + review.threads.length > 0 ? (
            <Change
              {...props}
              review={{ ...review, head: review.head }}
              reload={() => setReloads((count) => count + 1)}
            />
          ) : run.goal?.proposal?.edits ? (
            <div class="review-files">
              <p class="muted">Nothing has landed. This is what the planner has changed, for a plan that waits.</p>
              <ChangeView of={{ run: run.run, id: run.goal.proposal.edits.task }} version={run.goal.waitId} />
            </div>
          ) : (
            <Empty title="Nothing to review">What the run's tasks land on its branch appears here.</Empty>
          )
        }
      </Await>
    </section>
  );
}

function Change({
  run,
  tasks,
  route,
  review,
  reload,
}: Props & { review: RunReview & { head: string }; reload(): void }): VNode {
  const { head, files, threads, closed } = review;
  const [pending, viewed, { send, isBusy, problem }] = [usePending(run.run), useViewed(run.run), useAct()];
  const [filter, setFilter] = useState('');
  const [turned, setStart] = useState(0);
  const [jump, setJump] = useState<{ to: string[] }>();
  const list = useRef<HTMLDivElement>(null);
  const found = useMemo(() => matching(files, filter), [files, filter]);
  const paths = useMemo(() => new Set<string | undefined>(files.map(({ path }) => path)), [files]);
  const start = turned < found.length ? turned : 0;
  const shown = found.slice(start, start + FILES_A_PAGE);

  // What is on a file that the change no longer has stands with what is on the whole.
  const placed = (path?: string): string | undefined => (paths.has(path) ? path : undefined);
  const threadsBy = groupBy(threads, ({ now }) => placed(now.path));
  const draftsBy = groupBy(
    pending.all.filter(({ thread }) => !thread),
    ({ path }) => placed(path),
  );
  const talkOn = (path?: string): Talk => ({ threads: threadsBy.get(path) ?? [], drafts: draftsBy.get(path) ?? [] });
  const { isOpen, setOpen } = useOpenFiles(shown, (file) =>
    viewed.of(file) === true ? false : threadsBy.has(file.path) || draftsBy.has(file.path) || undefined,
  );

  const written = (): { id: string; text: string }[] =>
    pending.all.flatMap(({ id, path, side, line, head, thread }) => {
      const text = draftAt(textKeyOf(id)).trim();
      return text ? { id, text, path, side, line, head, thread } : [];
    });
  const sendAll = async (): Promise<void> => {
    const comments = written();
    pending.close(pending.all.map(({ id }) => id));
    if (comments.length === 0) return;
    const text = comments.map((comment) => comment.text).join('\n\n');
    const acted = await send({ act: 'comment', run: run.run, head, comments }, { label: 'Send the review', text });
    if (acted) pending.remove(comments.map(({ id }) => id));
    reload();
  };
  // They have arrived, though no answer came or another tab sent them.
  useEffect(() => {
    const arrived = threads.flatMap(({ comments }) => comments.map(({ id }) => id));
    const sent = pending.all.filter(({ id, isOpen }) => !isOpen && arrived.includes(id));
    if (sent.length > 0) pending.remove(sent.map(({ id }) => id));
  }, [threads]);
  useEffect(() => (jump && list.current ? scrollTo(list.current, jump.to) : undefined), [jump]);

  const goTo = (file: ReviewedFile | undefined, thread?: string): void => {
    if (file && !shown.includes(file)) {
      setFilter('');
      setStart(files.indexOf(file) - (files.indexOf(file) % FILES_A_PAGE));
    }
    if (file) setOpen(file, true);
    setJump({ to: [`thread ${thread}`, `file ${file?.key}`] });
  };
  const scope: Scope = {
    run: run.run,
    head,
    route: { view: route.view, run: route.run },
    tasks: new Map(tasks.flatMap((task) => (task.mission === undefined ? [[task.id, task]] : []))),
    pending,
    canComment: !closed,
    reload,
  };
  const pager = (
    <Pager
      what="Files"
      start={start}
      size={FILES_A_PAGE}
      total={found.length}
      go={(to) => {
        setStart(to);
        setJump({ to: [`file ${found[to]?.key}`] });
      }}
    />
  );
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.repeat) void sendAll();
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a shortcut for the Send button, from any control within.
    <div class="review-frame" onKeyDown={onKeyDown}>
      <header class="review-bar" aria-busy={isBusy}>
        <span>
          <b>{counted(files.length, 'file')}</b> <Tally files={files} />
        </span>
        <span class="muted">{files.filter((file) => viewed.of(file) === true).length} viewed</span>
        <span class="review-acts">
          {!closed && (
            <button type="button" onClick={() => pending.begin({ head })}>
              Comment on the whole
            </button>
          )}
          {pending.all.length > 0 ? (
            <ActButton key="send" primary onPress={sendAll}>
              Send {counted(pending.all.length, 'comment')}
            </ActButton>
          ) : (
            <a class="onward" href={linkTo({ view: 'deliver', run: run.run })}>
              On to delivery →
            </a>
          )}
        </span>
        {(closed || pending.all.length > 0) && (
          <p class="muted small">{closed ?? whatFollows(run.status === 'accepted', review.isApplied)}</p>
        )}
        <Problem text={problem} />
      </header>
      <nav class="review-index" aria-label="Files and threads">
        <FileFilter value={filter} set={setFilter} />
        <ul>
          {shown.map((file) => (
            <li key={file.key}>
              <button
                type="button"
                title={file.path}
                class={viewed.of(file) === true ? 'is-viewed' : ''}
                onClick={() => goTo(file)}
              >
                <span class="clip">
                  <Exact text={file.path.slice(file.path.lastIndexOf('/') + 1)} />{' '}
                  <span class="muted">{file.path.slice(0, Math.max(0, file.path.lastIndexOf('/')))}</span>
                </span>
                {viewed.of(file) === true ? <Mark state="accepted" /> : <Tally files={[file]} />}
              </button>
            </li>
          ))}
        </ul>
        {pager}
        {threads.length > 0 && <h3>Threads</h3>}
        <ul>
          {threads.map(({ id, on, now, comments }) => (
            <li key={id}>
              <button
                type="button"
                title={`${describePlace(on)}: ${comments.at(-1)?.standing}`}
                onClick={() =>
                  goTo(
                    files.find(({ path }) => path === now.path),
                    id,
                  )
                }
              >
                <Mark state={MARKS[comments.at(-1)?.state ?? 'kept']} />
                <span class="clip">{comments[0]?.text.slice(0, 200)}</span>
              </button>
            </li>
          ))}
        </ul>
      </nav>
      <div class="review-files" ref={list}>
        <TalkAt talk={talkOn(undefined)} scope={scope} isApart />
        {shown.map((file) => (
          <div key={file.key} id={`file ${file.key}`} tabIndex={-1}>
            <ReviewFile
              file={file}
              talk={talkOn(file.path)}
              scope={scope}
              isOpen={isOpen(file)}
              setOpen={(open) => setOpen(file, open)}
              viewed={viewed.of(file)}
              setViewed={(isViewed) => {
                viewed.set(file, isViewed);
                setOpen(file, !isViewed);
                document
                  .getElementById(`file ${file.key}`)
                  ?.querySelector('header')
                  ?.scrollIntoView({ block: 'nearest' });
              }}
            />
          </div>
        ))}
        {found.length === 0 && (
          <p class="none">{filter ? 'No file has that in its name.' : 'No file is changed any more.'}</p>
        )}
        {pager}
      </div>
    </div>
  );
}

/** To the first of the elements that is there. A better one may yet come, with its file's lines. */
function scrollTo(list: HTMLElement, ids: string[]): () => void {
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
