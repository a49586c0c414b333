const DIRECTIONS: Record<string, [x: number, y: number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
// A task in line is preferred to a nearer one off to the side.
const SIDEWAYS_COST = 3;

/** Moves the focus from one task's link to the nearest in an arrow key's direction. */
export function moveByArrow(event: KeyboardEvent): void {
  const { target, currentTarget } = event;
  const direction = DIRECTIONS[event.key];
  if (!direction || event.altKey || event.metaKey) return;
  if (!(target instanceof HTMLAnchorElement && currentTarget instanceof HTMLElement)) return;
  event.preventDefault();
  const [x, y] = direction;
  const here = target.getBoundingClientRect();
  let nearest: { link: HTMLElement; cost: number } | undefined;
  for (const link of currentTarget.querySelectorAll<HTMLElement>('a[data-task]')) {
    const { left, top } = link.getBoundingClientRect();
    const [dx, dy] = [left - here.left, top - here.top];
    const ahead = dx * x + dy * y;
    const cost = ahead + SIDEWAYS_COST * Math.abs(dx * y + dy * x);
    if (ahead > 1 && (!nearest || cost < nearest.cost)) nearest = { link, cost };
  }
  nearest?.link.focus();
}
