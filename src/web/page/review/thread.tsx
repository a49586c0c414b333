// A thread: what was said, how each comment stands, and what changed in answer.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  type Comment,
  type CommentState,
  describeMove,
  describePlace,
  isOutdated,
  type Thread,
} from '../../../views/threads.js';
import { ChangeView } from '../change/change-view.js';
import { Exact } from '../change/exact.js';
import { linkTo } from '../route.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Badge, Sentence, type State } from '../widgets/parts.js';
import { clock } from '../words.js';
import { Draft } from './draft.js';
import type { Scope, Talk } from './scope.js';

export const MARKS: Record<CommentState, State> = {
  kept: 'pending',
  waiting: 'waiting',
  'at-work': 'running',
  answered: 'accepted',
  failed: 'failed',
  dropped: 'cancelled',
};

/** One change may answer many comments on a file. It is shown once, and if it can be, with one whose line it changed. */
export function showingChange(threads: readonly Thread[]): Set<Comment> {
  const chosen = new Map<string, Comment>();
  for (const thread of threads) {
    const comment = thread.comments.findLast(({ hasChanged }) => hasChanged);
    const key = `${comment?.task} ${thread.now.path}`;
    if (comment && (!chosen.has(key) || isOutdated(thread))) chosen.set(key, comment);
  }
  return new Set(chosen.values());
}

/** `isApart` says that they do not stand under their lines, which are then quoted. */
export function TalkAt({ talk, scope, isApart }: { talk: Talk; scope: Scope; isApart?: boolean }): VNode | null {
  if (talk.threads.length + talk.drafts.length === 0) return null;
  return (
    <div class="talk">
      {talk.threads.map((thread) => (
        <ThreadCard key={thread.id} thread={thread} scope={scope} isApart={isApart} />
      ))}
      {talk.drafts.map((draft) => (
        <div key={draft.id} class="review-thread">
          <Draft draft={draft} scope={scope} isApart={isApart} />
        </div>
      ))}
    </div>
  );
}

function ThreadCard({ thread, scope, isApart }: { thread: Thread; scope: Scope; isApart?: boolean }): VNode {
  const { id, on, hunk, comments } = thread;
  const { pending, head } = scope;
  const move = describeMove(thread);
  const replies = pending.all.filter((draft) => draft.thread === id);
  return (
    <section class="review-thread" id={`thread ${id}`} tabIndex={-1} aria-label={`Thread on ${describePlace(on)}`}>
      {isApart && on.path !== undefined && (
        <header>
          <code class="prose">
            <Exact text={describePlace(on)} />
          </code>
          {move && <span class="tag">{move}</span>}
        </header>
      )}
      {isApart && hunk && (
        <pre class="quote">
          {hunk
            .trimEnd()
            .split('\n')
            .slice(-4)
            .map((line, index) => (
              <div key={index}>
                <Exact text={line} />
              </div>
            ))}
        </pre>
      )}
      {comments.map((comment) => (
        <Said key={`${comment.round} ${comment.id}`} comment={comment} thread={thread} scope={scope} />
      ))}
      {replies.map((draft) => (
        <Draft key={draft.id} draft={draft} scope={scope} />
      ))}
      {scope.canComment && (
        <footer>
          <button type="button" class="quiet" onClick={() => pending.begin({ thread: id, head })}>
            Reply
          </button>
          {comments[0]?.isFromPull && <span class="muted small">A reply here is not posted on the pull request.</span>}
        </footer>
      )}
    </section>
  );
}

function Said({ comment, thread, scope }: { comment: Comment; thread: Thread; scope: Scope }): VNode {
  const { from, isFromPull, at, text, state, standing, reason, owner, reply, hasChanged } = comment;
  const task = scope.tasks.get(comment.task ?? '');
  const [showsChange, setShowsChange] = useState<boolean>();
  const isShown = showsChange ?? scope.showing.has(comment);
  const choices = choicesOf(comment, scope);
  const badge = <Badge state={MARKS[state]}>{standing}</Badge>;
  return (
    <>
      <article class="comment">
        <header>
          <b>{isFromPull ? from : 'You'}</b>
          {isFromPull && <span class="tag">on the pull request</span>}
          <time class="muted small" dateTime={at}>
            {clock(at)}
          </time>
          <span class="standing">
            {task ? <a href={linkTo({ ...scope.route, task: task.key })}>{badge}</a> : badge}
          </span>
        </header>
        <p class="prose">{text}</p>
        {reason && (
          <p class={`reason prose is-${MARKS[state]}`}>
            <Sentence text={reason} />
          </p>
        )}
        {choices.length > 0 && <Choices choices={choices} />}
      </article>
      {state === 'answered' && (
        <article class="comment answer-to">
          <header>
            <b>{owner}</b>
            {hasChanged ? (
              <button type="button" class="quiet" aria-expanded={isShown} onClick={() => setShowsChange(!isShown)}>
                {isShown ? 'Hide' : 'Show'} what changed
              </button>
            ) : (
              <span class="muted small">changed nothing for this</span>
            )}
          </header>
          {reply && <p class="prose">{reply}</p>}
          {hasChanged && isShown && (
            <ChangeView of={{ run: scope.run, id: comment.task }} version={task?.commit} first={thread.now.path} />
          )}
        </article>
      )}
    </>
  );
}

function choicesOf({ state, task, round, isStalled }: Comment, { run, head, tasks, reload }: Scope): Choice[] {
  if (state !== 'failed' && state !== 'kept') return [];
  const give: Choice = {
    label: state === 'failed' ? 'Retry' : 'Send now',
    onDone: reload,
    act: () =>
      task === undefined
        ? { act: 'comment', run, head, comments: [] }
        : { act: 'retry', run, task, waitId: tasks.get(task)?.waitId },
  };
  const drop: Choice = {
    label: state === 'kept' ? 'Withdraw' : 'Drop',
    confirm: `All unanswered comments that were sent with this one are given up${task ? ', and what was done for them is taken back' : ''}.`,
    onDone: reload,
    act: () => ({ act: 'drop-comments', run, round }),
  };
  return state === 'failed' || isStalled ? [give, drop] : [drop];
}
