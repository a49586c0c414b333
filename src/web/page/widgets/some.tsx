import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';

interface Props<Item> {
  all: readonly Item[];
  /** How many are shown at first. */
  first?: number;
  /** The element that holds the button. */
  as?: 'li' | 'p' | 'span';
  children(item: Item, index: number): ComponentChildren;
}

/** The start of a long list, and a button for the rest. */
export function Some<Item>({ all, first = 50, as: Holder = 'p', children }: Props<Item>): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? all : all.slice(0, first);
  return (
    <>
      {shown.map(children)}
      {shown.length < all.length && (
        <Holder class="rest">
          <button type="button" onClick={() => setShowsAll(true)}>
            Show {(all.length - shown.length).toLocaleString('en')} more
          </button>
        </Holder>
      )}
    </>
  );
}
