import type { VNode } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { LogPage } from '../../../store/log-pages.js';
import { deedsIn } from '../../../views/activity.js';
import { address } from '../requests.js';
import { clock } from '../words.js';
import { Folded } from './folded.js';
import { type Following, Log, Tail } from './log.js';
import { usePaged } from './paged.js';
import { Await } from './parts.js';

interface Props {
  file: string;
  label: string;
  /** It is read again when this changes. */
  size?: number;
  /** One command's part of it. */
  stretch?: { from: number; to: number };
  isTrail?: boolean;
}

// A page that follows a flood of output lets go of the oldest, which can be loaded again.
const MOST_HELD_BYTES = 4 * 1024 * 1024;

/** A log of the server's: its end at first, what it gains, and earlier pages on request. Key it by its file. */
export function StoredLog({ file, label, size, stretch, isTrail }: Props): VNode {
  const [isAway, setAway] = useState(false);
  const isRead = useRef(false);
  isRead.current = isAway;
  const paged = usePaged<LogPage>(
    {
      path: 'log',
      query: { file, ...stretch, noted: stretch && 1 },
      after: ({ end }) => ({ from: end }),
      before: ({ start }) => ({ to: start }),
      grown(pages, next) {
        const held =
          next.start === pages.at(-1)?.end ? pages.filter(({ end }) => next.end - end < MOST_HELD_BYTES) : [];
        // Nothing is taken from under a reader. The log stands still until they are back at its end.
        return isRead.current && held.length < pages.length ? pages : [...held, next];
      },
    },
    // A stretch does not grow.
    size && `${size} ${isAway}`,
  );
  const text = useMemo(() => paged.value?.map((page) => page.text).join('') ?? '', [paged.value]);
  const start = paged.value?.[0]?.start ?? 0;
  const earlier = start - (stretch?.from ?? 0);
  const later = isAway ? (size ?? 0) - (paged.value?.at(-1)?.end ?? 0) : 0;
  const following = { label, start, onAway: setAway };
  return (
    <Await loaded={paged}>
      {() => (
        <div class="stored-log">
          {earlier > 0 && (
            <p class="cut">
              <span>{inKilobytes(earlier)} before this are not shown.</span>
              <button type="button" class="chip" onClick={paged.loadEarlier}>
                Show earlier
              </button>
              <a href={address('api/log/download', { file })} download>
                Download the log
              </a>
            </p>
          )}
          {isTrail ? <Deeds trail={text} {...following} /> : <Log text={text} {...following} />}
          {later > 0 && <p class="cut">{inKilobytes(later)} after this are not shown.</p>}
          {paged.problem && <p class="problem">{paged.problem}</p>}
        </div>
      )}
    </Await>
  );
}

export function inKilobytes(bytes: number): string {
  return `${Math.ceil(bytes / 1024).toLocaleString('en')} KB`;
}

function Deeds({ trail, ...following }: { trail: string } & Following): VNode {
  const rows = useMemo(
    () =>
      deedsIn(trail).map(({ at, kind, text }, index) => (
        <li key={`${following.start} ${index}`} class={`deed-${kind}`}>
          <time dateTime={at}>{clock(at)}</time>
          <span class="verb">{kind !== 'note' && kind}</span>
          <span class="prose">
            <Folded text={text} />
          </span>
        </li>
      )),
    [trail],
  );
  return (
    <Tail {...following}>
      <ol class="deeds">{rows}</ol>
    </Tail>
  );
}
