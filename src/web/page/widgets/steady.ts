// A click is meant for what the person saw there. A button that has just come, or has slid into another's place or
// under the pointer, is therefore `aria-disabled` for a moment.

/** Longer than the gap in a double click, and than the time to notice a change and stop. */
const HOLD_MS = 600;

interface Place {
  x: number;
  y: number;
}

const buttons = new Map<HTMLElement, Place & { timer?: number }>();
let pointer: Place | undefined;

/** Holds the button now, and whenever it moves so, until what this returns is called. */
export function keepSteady(button: HTMLElement): () => void {
  buttons.set(button, { x: Number.NaN, y: Number.NaN });
  hold(button);
  return () => {
    clearTimeout(buttons.get(button)?.timer);
    buttons.delete(button);
  };
}

/** Whether a click was aimed at this button. A key's click has no count, and goes where the focus is. */
export function isAimed({ detail, currentTarget }: MouseEvent): boolean {
  return detail === 0 || (detail === 1 && !(currentTarget as HTMLElement).hasAttribute('aria-disabled'));
}

function hold(button: HTMLElement): void {
  const known = buttons.get(button);
  if (!known) return;
  clearTimeout(known.timer);
  button.setAttribute('aria-disabled', 'true');
  known.timer = window.setTimeout(() => button.removeAttribute('aria-disabled'), HOLD_MS);
}

/** Where it is laid out, however the page is scrolled. */
function placeOf(element: HTMLElement): Place {
  const within = element.offsetParent instanceof HTMLElement ? placeOf(element.offsetParent) : { x: 0, y: 0 };
  return { x: within.x + element.offsetLeft, y: within.y + element.offsetTop };
}

let placesBefore: [HTMLElement, Place][] = [];

function holdThoseThatMoved(): void {
  const places = [...buttons.keys()].map((button): [HTMLElement, Place] => [button, placeOf(button)]);
  for (const [button, place] of places) {
    const known = buttons.get(button);
    const isNear = ({ x, y }: Place, share: number): boolean =>
      Math.abs(x - place.x) < button.offsetWidth * share && Math.abs(y - place.y) < button.offsetHeight * share;
    if (!known || isNear(known, 0.5)) continue;
    Object.assign(known, place);
    if (isUnderPointer(button) || placesBefore.some(([other, was]) => other !== button && isNear(was, 1))) hold(button);
  }
  placesBefore = places;
}

function isUnderPointer(button: HTMLElement): boolean {
  const { left, right, top, bottom } = button.getBoundingClientRect();
  return pointer !== undefined && pointer.x >= left && pointer.x <= right && pointer.y >= top && pointer.y <= bottom;
}

new MutationObserver(holdThoseThatMoved).observe(document.body, {
  childList: true,
  characterData: true,
  subtree: true,
});
for (const type of ['pointermove', 'pointerdown'] as const)
  addEventListener(type, ({ clientX, clientY }) => {
    pointer = { x: clientX, y: clientY };
  });
