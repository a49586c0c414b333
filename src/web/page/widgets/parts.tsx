// Small pieces that several views share.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { isAtWork } from '../../../views/status.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import { isTroupes, withButtons } from '../button-words.js';
import { connection } from '../connection.js';
import type { Loaded } from '../requests.js';
import { useShared } from '../shared.js';
import { duration } from '../words.js';

export type State = TaskRow['state'] | RunHead['status'] | 'awake' | 'asleep';

const RING = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2';
/** Each state has a shape of its own, so that colour is never the only sign. */
const SHAPES: Record<State, string> = {
  pending: RING,
  running: `${RING}M6.8 5.8v4.4L10.3 8z`,
  produced: `${RING}M8 7.2a.8.8 0 1 0 0 1.6a.8.8 0 0 0 0-1.6`,
  verified: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  accepted: 'M3 8.5l3.3 3.3L13 4.5',
  waiting: 'M8 1.5L14.5 8 8 14.5 1.5 8zM8 5.2v3.2M8 10.7v.1',
  failed: 'M4 4l8 8M12 4l-8 8',
  blocked: `${RING}M5 8h6`,
  cancelled: `${RING}M4 12l8-8`,
  interrupted: 'M5.5 3.5v9M10.5 3.5v9',
  awake:
    'M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  asleep: 'M13 9.5A5.5 5.5 0 1 1 6.5 3 4.5 4.5 0 0 0 13 9.5',
};

export function Mark({ state }: { state: State }): VNode {
  return (
    <svg class={`mark is-${state}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[state]} />
    </svg>
  );
}

export function Badge({ state, children }: { state: State; children?: ComponentChildren }): VNode {
  return (
    <span class={`badge is-${state}`}>
      <Mark state={state} />
      {children ?? state}
    </span>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h3>{title}</h3>
      <p>{children}</p>
    </div>
  );
}

export function Await<Value>(props: { loaded: Loaded<Value>; children: (value: Value) => ComponentChildren }): VNode {
  const { value, problem } = props.loaded;
  if (value !== undefined) return <>{props.children(value)}</>;
  return problem ? <Empty title="This could not be loaded">{problem}</Empty> : <p class="empty">Loading…</p>;
}

/** The time, renewed every `everyMs` while `isGoing`. It stands still while the page cannot know that anything goes on. */
export function useNow(isGoing: boolean, everyMs = 1000): number {
  const [now, setNow] = useState(Date.now);
  const isLive = useShared(connection) === 'live';
  useEffect(() => {
    if (!isGoing || !isLive) return undefined;
    setNow(Date.now());
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [isGoing, isLive, everyMs]);
  return now;
}

/** With no `to` it goes on counting. */
export function Elapsed({ from, to }: { from: string; to?: string }): VNode {
  const now = useNow(to === undefined);
  return <>{duration((to === undefined ? now : Date.parse(to)) - Date.parse(from))}</>;
}

export function TaskTime({ task: { startedAt, since, state } }: { task: TaskRow }): VNode | null {
  return startedAt ? <Elapsed from={startedAt} to={isAtWork(state) ? undefined : since} /> : null;
}

/** A sentence of anyone's, whose backticks mark code. */
export function Sentence({ text }: { text: string }): VNode {
  const parts = text.split(/`([^`\n]+)`/);
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

/** A sentence that is wholly Troupe's own, and so may be reworded. */
export function Advice({ text }: { text: string }): VNode {
  return <Sentence text={withButtons(text)} />;
}

/** Why something waits for `cause`. */
export function Reason({ text, cause }: { text: string; cause: string | undefined }): VNode {
  return isTroupes(cause) ? <Advice text={text} /> : <Sentence text={text} />;
}

export function Search(props: { label: string; hint?: string; value: string; set(value: string): void }): VNode {
  const { label, hint = label, value, set } = props;
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={hint}
      value={value}
      onInput={(event) => set(event.currentTarget.value)}
    />
  );
}

/** The forge chooses the address, which must not be a script. */
export function Outside({ url, text }: { url: string; text: string }): VNode {
  return (
    <a href={/^https?:\/\//.test(url) ? url : undefined} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
}
