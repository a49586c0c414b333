import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

// A zoomed page scrolls by fractions of a pixel, so it is never quite at the end.
const SLACK_PX = 8;

interface TailProps {
  label: string;
  /** Changes when something is put before what is shown, which then stays where it is. */
  start?: unknown;
  /** Told whether the person has scrolled up. */
  onAway?(isAway: boolean): void;
  class?: string;
  children: ComponentChildren;
}

/** A box of bounded height that opens at its end, and stays there as it grows unless the person has scrolled up. */
export function Tail({ label, start, onAway, class: kind = '', children }: TailProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  const last = useRef({ start, height: 0, top: 0, follows: true });
  const [isAway, setAway] = useState(false);

  const settle = (): void => {
    const element = box.current;
    if (!element || element.clientHeight === 0) return;
    // The event for a scroll comes a frame late, and the box may have grown by then.
    if (element.scrollTop < Math.min(last.current.top, element.scrollHeight - element.clientHeight) - SLACK_PX)
      last.current.follows = false;
    if (last.current.follows) element.scrollTop = element.scrollHeight;
    last.current = { ...last.current, height: element.scrollHeight, top: element.scrollTop };
  };
  useLayoutEffect(() => {
    if (box.current && start !== last.current.start)
      box.current.scrollTop += box.current.scrollHeight - last.current.height;
    last.current.start = start;
    settle();
  });
  // In a closed <details> it has no size until that is opened.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(settle);
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const follow = (follows: boolean): void => {
    last.current = { ...last.current, follows, top: box.current?.scrollTop ?? 0 };
    setAway(!follows);
    onAway?.(!follows);
  };

  return (
    <div class={`tail ${kind}`}>
      <div
        ref={box}
        role="log"
        aria-live="off"
        aria-label={label}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          follow(scrollHeight - scrollTop - clientHeight <= SLACK_PX)
        }
      >
        {children}
      </div>
      {isAway && (
        <button type="button" class="chip to-end" onClick={() => follow(true)}>
          ↓ To the end
        </button>
      )}
    </div>
  );
}

export type Following = Pick<TailProps, 'label' | 'start' | 'onAway'>;

/** What a program printed. */
export function Log({ text, ...following }: { text: string } & Partial<Following>): VNode {
  return (
    <Tail label="Output" {...following} class="log">
      <pre>{text}</pre>
    </Tail>
  );
}
