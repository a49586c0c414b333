// The lines of one file's change.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { DiffGap, DiffLine, DiffPage } from '../../../views/diff-lines.js';
import { SIGNS } from '../../../views/file-facts.js';
import type { Blobs } from '../../../workspace/workspace.js';
import { address, useLoaded } from '../requests.js';
import { Sentence } from '../widgets/parts.js';
import { Exact } from './exact.js';
import { figure, Pager } from './pager.js';

/** What a review adds to the lines. */
export interface Margin {
  comment?(line: DiffLine): void;
  under(line: DiffLine): ComponentChildren;
  /** Is told which lines are on show, so that it can add what belongs to none of them. */
  after(isShown: (side: 'old' | 'new', line: number) => boolean): ComponentChildren;
}

interface Props {
  blobs: Blobs;
  /** Its one line is its target, which never ends in a line feed. */
  isLink: boolean;
  margin?: Margin;
}

/** How many lines of a gap are shown at each end. */
interface Opened {
  top: number;
  bottom: number;
}

const MORE_CONTEXT = 20;
const MOST_CONTEXT = 1000;

export function Lines(props: Props): VNode {
  const { blobs, margin } = props;
  const [at, setAt] = useState<{ start?: number; line?: number }>({});
  const [tries, setTries] = useState(0);
  const { value, problem } = useLoaded<DiffPage>('change/file', { ...blobs, ...at }, tries);
  // The page before stays until the next is here, so that nothing jumps.
  const shown = useRef<{ page: DiffPage; props: Props }>(null);
  if (value) shown.current = { page: value, props };
  const [opened, setOpened] = useState<Record<string, Opened>>({});
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!value || (at.start === undefined && !at.line)) return;
    const row = root.current?.querySelector(`[data-line="${at.line}"]`);
    (row ?? root.current)?.scrollIntoView({ block: row ? 'center' : 'start' });
  }, [value, at]);

  const failure = !value && problem && (
    <p class="note" role="alert">
      <Sentence text={problem} />{' '}
      <button type="button" class="chip" onClick={() => setTries(tries + 1)}>
        Try again
      </button>
    </p>
  );
  if (!shown.current)
    return (
      <div>
        {failure ? (
          [failure, margin?.after(() => false)]
        ) : (
          <p class="note" aria-busy="true">
            Loading…
          </p>
        )}
      </div>
    );
  const { page, props: of } = shown.current;
  const keyOf = (gap: DiffGap): string => `${of.blobs.oldId} ${of.blobs.newId} ${gap.new}`;
  const openedOf = (gap: DiffGap): Opened => opened[keyOf(gap)] ?? { top: 0, bottom: 0 };
  const isShown = (side: 'old' | 'new', line: number): boolean =>
    page.rows.some((row) => {
      if (row.kind !== 'gap') return row[side] === line;
      const [place, { top, bottom }] = [line - row[side], openedOf(row)];
      return place >= 0 && place < row.count && (place < top || place >= row.count - bottom);
    });
  const pager = (
    <Pager what="Rows" {...page} go={(start) => setAt({ start })}>
      <input
        type="number"
        min={1}
        aria-label="Go to line"
        placeholder="Go to line"
        onKeyDown={({ key, currentTarget: { valueAsNumber: line } }) =>
          key === 'Enter' && line >= 1 && setAt({ line: Math.floor(line) })
        }
      />
    </Pager>
  );
  return (
    <div ref={root} class="lines" aria-busy={!value}>
      {failure}
      {pager}
      <table class="code" key={`${of.blobs.oldId} ${of.blobs.newId} ${page.start}`} onKeyDown={moveByArrows}>
        <tbody>
          {page.rows.map((row, index) =>
            row.kind === 'gap' ? (
              <Gap
                key={index}
                gap={row}
                {...openedOf(row)}
                open={(ends) => setOpened({ ...opened, [keyOf(row)]: ends })}
                {...of}
              />
            ) : (
              <Line key={index} line={row} isFirst={index === (page.rows[0]?.kind === 'gap' ? 1 : 0)} {...of} />
            ),
          )}
        </tbody>
      </table>
      {pager}
      {margin?.after(isShown)}
    </div>
  );
}

function Line({ line, isFirst, blobs, isLink, margin }: Props & { line: DiffLine; isFirst?: boolean }): VNode {
  const { kind, text, rest, isUnended } = line;
  const [id, number] = kind === 'deleted' ? [blobs.oldId, line.old] : [blobs.newId, line.new];
  const end = kind === 'same' || rest ? text.length : text.length - (/(?<![ \t])[ \t]+$/.exec(text)?.[0].length ?? 0);
  const under = margin?.under(line);
  return (
    <>
      <tr class={kind} data-line={blobs.newId ? line.new : line.old}>
        <td>{line.old}</td>
        <td>
          {line.new}
          {margin?.comment && (
            <button
              type="button"
              class="add"
              tabIndex={isFirst ? 0 : -1}
              aria-label={`Comment on ${kind === 'deleted' ? 'old ' : ''}line ${number}`}
              onClick={() => margin.comment?.(line)}
            />
          )}
        </td>
        <td>
          <span class="lead">{SIGNS[kind]}</span>
          <Exact text={text.slice(0, end)} />
          {end < text.length && <span class="trailing">{text.slice(end)}</span>}
          {rest && (
            <a class="sign" href={address('api/change/text', { id, line: number })} target="_blank" rel="noreferrer">
              {figure(rest)} more bytes: open the whole line
            </a>
          )}
          {isUnended && !isLink && <span class="sign">no newline at end of file</span>}
        </td>
      </tr>
      {under && (
        <tr class="under">
          <td colSpan={3}>{under}</td>
        </tr>
      )}
    </>
  );
}

/** Lines that are left out. They are shown from either end, on request. */
function Gap({ gap, top, bottom, open, ...props }: Props & Opened & { gap: DiffGap; open(ends: Opened): void }): VNode {
  const left = gap.count - top - bottom;
  const more = (label: string, show: () => void): VNode => (
    <button type="button" class="quiet" onClick={show}>
      {label}
    </button>
  );
  return (
    <>
      <Context {...props} gap={gap} skip={0} count={top} />
      {left > 0 && (
        <tr class="gap">
          <td colSpan={3}>
            {left > MORE_CONTEXT && more(`↓ ${MORE_CONTEXT} more`, () => open({ top: top + MORE_CONTEXT, bottom }))}
            {left > MORE_CONTEXT && more(`↑ ${MORE_CONTEXT} more`, () => open({ top, bottom: bottom + MORE_CONTEXT }))}
            {more(
              `Show ${left > MOST_CONTEXT ? `${figure(MOST_CONTEXT)} of ` : ''}${figure(left)} unchanged line${left > 1 ? 's' : ''}`,
              () => open({ top: top + Math.min(left, MOST_CONTEXT), bottom }),
            )}
            <Exact text={gap.text} />
          </td>
        </tr>
      )}
      <Context {...props} gap={gap} skip={gap.count - bottom} count={bottom} />
    </>
  );
}

function Context({ gap, skip, count, ...props }: Props & { gap: DiffGap; skip: number; count: number }): VNode {
  const blocks = Array.from({ length: Math.ceil(count / MOST_CONTEXT) }, (_, index) => index * MOST_CONTEXT);
  return (
    <>
      {blocks.map((from) => (
        <Block key={from} {...props} gap={gap} skip={skip + from} count={Math.min(MOST_CONTEXT, count - from)} />
      ))}
    </>
  );
}

function Block({ gap, skip, count, ...props }: Props & { gap: DiffGap; skip: number; count: number }): VNode {
  const { value, problem } = useLoaded<DiffPage>('change/lines', {
    id: props.blobs.newId,
    first: gap.new + skip,
    count,
  });
  const shown = useRef<DiffPage>(null);
  shown.current = value ?? shown.current;
  return (
    <>
      {shown.current?.rows.map(
        (row) =>
          row.kind !== 'gap' && (
            <Line key={row.new} {...props} line={{ ...row, old: (row.new ?? 0) - gap.new + gap.old }} />
          ),
      )}
      {!value && problem && (
        <tr class="gap">
          <td colSpan={3}>{problem}</td>
        </tr>
      )}
    </>
  );
}

/** Tab stops once in a file, and the arrows go from line to line. */
function moveByArrows(event: KeyboardEvent): void {
  const { key, target, currentTarget } = event;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!step || !(target instanceof HTMLElement && currentTarget instanceof HTMLElement) || !target.matches('.add'))
    return;
  const buttons = [...currentTarget.querySelectorAll<HTMLElement>('.add')];
  buttons[buttons.indexOf(target) + step]?.focus();
  event.preventDefault();
}
