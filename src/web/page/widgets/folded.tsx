import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';

const SHOWN = { characters: 700, lines: 8 };

/** The start of a long text, and a button for the rest. `as` draws the text, if it is more than plain. */
export function Folded({ text, as: Shown }: { text: string; as?(props: { text: string }): VNode }): VNode {
  const [isOpen, setOpen] = useState(false);
  const start = text
    .slice(0, SHOWN.characters)
    .split('\n', SHOWN.lines)
    .join('\n')
    .replace(/[\ud800-\udbff]$/, '');
  // A button would take as much room as a short rest.
  const isLong = text.length > 1.3 * SHOWN.characters || text.split('\n', SHOWN.lines + 3).length > SHOWN.lines + 2;
  const shown = isLong && !isOpen ? `${start}…` : text;
  return (
    <>
      {Shown ? <Shown text={shown} /> : shown}
      {isLong && (
        <button type="button" class="unfold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : `Show all ${counted(text.length, 'character')}`}
        </button>
      )}
    </>
  );
}
