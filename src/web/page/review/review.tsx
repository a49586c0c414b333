// The view in which a run's whole change is read and commented on.
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import { groupBy } from '../../../common/group-by.js';
import type { RunReview } from '../../../team/review/review.js';
import { isFeedback } from '../../../views/status.js';
import { whatFollows } from '../../../views/threads.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import { useAct, useCanAct } from '../acting.js';
import { ChangeView, FILES_A_PAGE, FileFilter, matching, useOpenFiles } from '../change/change-view.js';
import { Tally } from '../change/file.js';
import { Pager } from '../change/pager.js';
import { draftAt } from '../drafts.js';
import type { Live } from '../live.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { ActButton, Problem } from '../widgets/controls.js';
import { Await, Empty, useNow } from '../widgets/parts.js';
import { FileIndex, scrollTo, TalkIndex } from './index-lists.js';
import { textKeyOf, usePending } from './pending.js';
import { ReviewFile } from './review-file.js';
import type { Scope, Talk } from './scope.js';
import { showingChange, TalkAt } from './thread.js';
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
  const [revision, setRevision] = useState<number>();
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
      <Revision run={run.run} isLive={live.connection === 'live'} onChange={setRevision} />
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

/** Apart from the view, so that asking draws nothing again. */
function Revision({
  run,
  isLive,
  onChange,
}: {
  run: string;
  isLive: boolean;
  onChange(revision?: number): void;
}): null {
  const { value } = useLoaded<number>('review/revision', { run }, useNow(isLive, LOOK_FOR_COMMENTS_MS));
  useEffect(() => onChange(value), [value]);
  return null;
}

function Change({
  run,
  tasks,
  route,
  review,
  reload,
}: Props & { review: RunReview & { head: string }; reload(): void }): VNode {
  const { head, files, threads, closed } = review;
  const [pending, viewed, { send, isBusy, problem, dismiss }] = [usePending(run.run), useViewed(run.run), useAct()];
  const canAct = useCanAct();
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
    if (sent.length === 0) return;
    pending.remove(sent.map(({ id }) => id));
    dismiss();
  }, [threads]);
  useEffect(() => (jump && list.current ? scrollTo(list.current, jump.to) : undefined), [jump]);

  const goTo = (path: string | undefined, element = ''): void => {
    const file = files.find((each) => each.path === path);
    if (file && !shown.includes(file)) {
      setFilter('');
      setStart(files.indexOf(file) - (files.indexOf(file) % FILES_A_PAGE));
    }
    if (file) setOpen(file, true);
    setJump({ to: [element, `file ${file?.key}`] });
  };
  const scope: Scope = {
    run: run.run,
    head,
    route: { view: route.view, run: route.run },
    tasks: new Map(tasks.flatMap((task) => (task.mission === undefined ? [[task.id, task]] : []))),
    pending,
    canComment: !closed,
    showing: showingChange(threads),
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
  useLayoutEffect(() => {
    const sendByKey = ({ key, ctrlKey, metaKey, repeat, target }: KeyboardEvent): void => {
      // A field that has just closed leaves the focus nowhere.
      const isHere = target === document.body || (target instanceof Element && target.closest('.review-frame'));
      if (key === 'Enter' && (ctrlKey || metaKey) && !repeat && isHere && canAct) void sendAll();
    };
    addEventListener('keydown', sendByKey);
    return () => removeEventListener('keydown', sendByKey);
  });
  return (
    <div class="review-frame">
      <header class="review-bar" aria-busy={isBusy}>
        <span>
          <b>{counted(files.length, 'file')}</b> <Tally files={files} />
        </span>
        <span class="muted">{files.filter((file) => viewed.of(file) === true).length} viewed</span>
        {(closed || pending.all.length > 0) && (
          <p class="muted small">{closed ?? whatFollows(run.status === 'accepted', review.isApplied)}</p>
        )}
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
        <Problem text={problem} />
      </header>
      <nav class="review-index" aria-label="Files and threads">
        <FileFilter value={filter} set={setFilter} />
        <FileIndex files={shown} viewed={viewed} goTo={goTo} />
        {pager}
        <TalkIndex threads={threads} drafts={pending.all} goTo={goTo} />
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
