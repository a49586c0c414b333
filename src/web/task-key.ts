/** Names a task in its run, among missions' leaves too. The page's links are made of it. */
export function keyOf({ id, mission }: { id: string; mission?: string }): string {
  const escaped = (name: string): string => name.replace(/[%/]/g, encodeURIComponent);
  return mission === undefined ? escaped(id) : `${escaped(mission)}/${escaped(id)}`;
}
