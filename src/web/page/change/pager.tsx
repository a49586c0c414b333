import type { ComponentChildren, VNode } from 'preact';

interface Props {
  /** What is counted, such as `Files`. */
  what: string;
  start: number;
  size: number;
  total: number;
  go(start: number): void;
  children?: ComponentChildren;
}

export const figure = (count: number): string => count.toLocaleString('en');

/** Turns the pages of what is too long to draw at once. */
export function Pager({ what, start, size, total, go, children }: Props): VNode | null {
  if (total <= size) return null;
  const last = Math.floor((total - 1) / size) * size;
  const turns = { First: 0, Previous: Math.max(0, start - size), Next: Math.min(last, start + size), Last: last };
  return (
    <nav class="pager" aria-label={`Pages of ${what.toLowerCase()}`}>
      <span>
        {what} {figure(start + 1)}–{figure(Math.min(total, start + size))} of {figure(total)}
      </span>
      {children}
      {Object.entries(turns).map(([label, to]) => (
        <button key={label} type="button" class="chip" aria-disabled={to === start} onClick={() => go(to)}>
          {label}
        </button>
      ))}
    </nav>
  );
}
