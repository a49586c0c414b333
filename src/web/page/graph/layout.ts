import { graphlib, layout } from '@dagrejs/dagre';
import { batches, criticalPath, type GraphNode } from '../../../contract/graph/graph.js';

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Edge {
  from: string;
  to: string;
  path: string;
  critical: boolean;
}

export interface Layout {
  /** One line for each task, and only the edges that are asked for. */
  dense: boolean;
  width: number;
  height: number;
  boxes: Map<string, Box>;
  edges: Edge[];
  critical: string[];
}

export interface Shape extends GraphNode {
  leaves: number;
}

type Point = Pick<Box, 'x' | 'y'>;
type Placed = { boxes: Map<string, Box>; bends?: (from: string, to: string) => Point[] };

// Dagre's time grows steeply with the nodes that it places, which are the tasks and a stand-in for each batch that an edge crosses.
const MOST_FOR_DAGRE = 240;
const MARGIN = 24;
const CARD = { width: 196, widest: 300, besideName: 96, height: 56, leaf: 24 };
const LINE = { width: 132, widest: 190, besideName: 44, height: 24, leaf: 24, gap: 4, between: 36, perColumn: 20 };

const LETTER = 7.5;

/** Boxes are of one width, which grows with the longest name. */
function widthFor(tasks: readonly Shape[], { width, widest, besideName }: typeof CARD): number {
  const longest = tasks.reduce((most, { id }) => Math.max(most, id.length), 0);
  return Math.min(widest, Math.max(width, Math.ceil(besideName + longest * LETTER)));
}

export function layOut(tasks: readonly Shape[]): Layout {
  const columns = batches(tasks);
  const depths = new Map(columns.flatMap((ids, depth) => ids.map((id) => [id, depth] as const)));
  const links = tasks.flatMap(({ id, dependsOn }) => dependsOn.map((from) => ({ from, to: id })));
  const crossed = links.reduce((sum, { from, to }) => sum + (depths.get(to) ?? 0) - (depths.get(from) ?? 0), 0);
  const dense = tasks.length + crossed > MOST_FOR_DAGRE || columns.some(({ length }) => length > LINE.perColumn);
  const { boxes, bends }: Placed = dense ? inColumns(tasks, columns) : byDagre(tasks, links);
  const critical = links.length > 0 ? criticalPath(tasks) : [];
  const after = new Map(critical.map((id, index) => [id, critical[index + 1]]));
  const edges = links.flatMap(({ from, to }) => {
    const [a, b] = [boxes.get(from), boxes.get(to)];
    if (!a || !b) return [];
    const points = [{ x: a.x + a.width, y: middle(a) }, ...(bends?.(from, to) ?? []), { x: b.x, y: middle(b) }];
    return { from, to, path: curve(points), critical: after.get(from) === to };
  });
  const extent = (end: (box: Box) => number): number => Math.max(0, ...[...boxes.values()].map(end)) + MARGIN;
  return {
    dense,
    boxes,
    edges,
    critical,
    width: extent((box) => box.x + box.width),
    height: extent((box) => box.y + box.height),
  };
}

function byDagre(tasks: readonly Shape[], links: { from: string; to: string }[]): Placed {
  const width = widthFor(tasks, CARD);
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: 20, edgesep: 12, ranksep: 44, marginx: MARGIN, marginy: MARGIN });
  // Dagre keeps nodes in plain objects, where an id such as `constructor` is not safe.
  const names = new Map(tasks.map(({ id }, index) => [id, `n${index}`]));
  const name = (id: string): string => names.get(id) ?? '';
  for (const { id, leaves } of tasks)
    graph.setNode(name(id), { width, height: CARD.height + leaves * CARD.leaf + (leaves ? 8 : 0) });
  for (const { from, to } of links) graph.setEdge(name(from), name(to), {});
  layout(graph);
  const boxOf = ({ x, y, width, height }: Box): Box => ({ x: x - width / 2, y: y - height / 2, width, height });
  // Of an edge's inner points, every second one lies in a column that it crosses. It goes straight through that.
  const bends = (from: string, to: string): Point[] =>
    (graph.edge(name(from), name(to)).points as Point[])
      .slice(1, -1)
      .flatMap(({ x, y }, index) => (index % 2 ? [-1, 1].map((side) => ({ x: x + (side * width) / 2, y })) : []));
  return { boxes: new Map(tasks.map(({ id }) => [id, boxOf(graph.node(name(id)))])), bends };
}

/** Each batch as a block of columns. */
function inColumns(tasks: readonly Shape[], columns: string[][]): Placed {
  const width = widthFor(tasks, LINE);
  const leaves = new Map(tasks.map((task) => [task.id, task.leaves]));
  const boxes = new Map<string, Box>();
  let x = MARGIN;
  for (const ids of columns) {
    const perColumn = Math.ceil(ids.length / Math.ceil(ids.length / LINE.perColumn));
    let y = MARGIN;
    for (const [index, id] of ids.entries()) {
      if (index > 0 && index % perColumn === 0) [x, y] = [x + width + LINE.gap, MARGIN];
      const height = LINE.height + (leaves.get(id) ?? 0) * LINE.leaf;
      boxes.set(id, { x, y, width, height });
      y += height + LINE.gap;
    }
    x += width + LINE.between;
  }
  return { boxes };
}

function middle({ y, height }: Box): number {
  return y + height / 2;
}

function curve(points: Point[]): string {
  const step = ({ x, y }: Point, index: number): string => {
    const last = points[index - 1];
    return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  };
  return points.map(step).join('');
}
