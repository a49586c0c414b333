import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import type { TaskRow } from '../../protocol.js';
import type { Live } from '../live.js';
import type { Route } from '../route.js';
import { moveByArrow } from '../widgets/arrow-keys.js';
import { useSize } from '../widgets/size.js';
import { Zoom } from '../widgets/zoom.js';
import { GraphNode } from './graph-node.js';
import { type Edge, type Layout, layOut } from './layout.js';

const ZOOM = { least: 0.1, readable: 0.8, most: 2, step: 1.25 };

export function Graph({ live: { keys, tasks, doing }, route }: { live: Live; route: Route }): VNode {
  const rows = keys.flatMap((key) => tasks.get(key) ?? []);
  const own = rows.filter(({ mission }) => mission === undefined);
  const leaves = new Map<string, TaskRow[]>();
  for (const row of rows)
    if (row.mission !== undefined) leaves.set(row.mission, [...(leaves.get(row.mission) ?? []), row]);
  // Laid out again only when the graph's shape changes, never for a change of state.
  const layout = useMemo(
    () => layOut(own.map((task) => ({ ...task, leaves: leaves.get(task.id)?.length ?? 0 }))),
    [keys],
  );
  const critical = useMemo(() => new Set(layout.critical), [layout]);
  const open = tasks.get(route.task ?? '');
  const openId = open?.mission ?? open?.id;

  const near = useMemo(
    () => new Set(layout.edges.flatMap(({ from, to }) => (from === openId ? to : to === openId ? from : []))),
    [layout, openId],
  );

  const [frame, room] = useSize();
  const [chosenZoom, setZoom] = useState<number>();
  const fit = Math.max(ZOOM.least, Math.min(1, room.width / layout.width, room.height / layout.height));
  const zoom = chosenZoom ?? (layout.dense ? 1 : Math.max(fit, ZOOM.readable));
  useEffect(() => {
    frame.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [route.task, room.width]);
  // A large graph opens where the work is, and not on the first batch, which may be long done.
  useEffect(() => {
    if (layout.dense && !open)
      frame.current?.querySelector('.node:not(.is-accepted)')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [layout.dense]);

  return (
    <section class="graph" aria-label="Task graph">
      <div class="toolbar">
        {layout.critical.length > 0 && (
          <span class="key">
            <i class="key-critical" /> Critical path, {counted(layout.critical.length, 'task')}
          </span>
        )}
        {layout.dense && <span>Open a task to see its dependencies.</span>}
        <Zoom
          onFit={() => setZoom(fit)}
          onZoom={(steps) => setZoom(Math.min(ZOOM.most, Math.max(ZOOM.least, zoom * ZOOM.step ** steps)))}
        />
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the keys of the links inside it */}
      <div class="graph-frame" ref={frame} onKeyDown={moveByArrow}>
        <div
          class="graph-room"
          style={{ width: `${Math.floor(layout.width * zoom)}px`, height: `${Math.floor(layout.height * zoom)}px` }}
        >
          <div class={layout.dense ? 'graph-sheet dense' : 'graph-sheet'} style={{ transform: `scale(${zoom})` }}>
            {useMemo(
              () => (
                <Edges layout={layout} open={openId} />
              ),
              [layout, openId],
            )}
            {own.map((task, index) => {
              const box = layout.boxes.get(task.id);
              const isOpen = task.id === openId;
              const look = {
                dense: layout.dense,
                critical: critical.has(task.id),
                near: near.has(task.id),
                open: isOpen ? route.task : undefined,
              };
              const tabStop = open ? isOpen : index === 0;
              return (
                box && (
                  <GraphNode
                    key={task.key}
                    task={task}
                    box={box}
                    tabStop={tabStop}
                    {...look}
                    leaves={leaves.get(task.id)}
                    doing={[task, ...(leaves.get(task.id) ?? [])].map(({ key }) => doing.get(key)).find(Boolean)}
                    run={route.run}
                  />
                )
              );
            })}
          </div>
        </div>
      </div>
    </section>
  );
}

function Edges({ layout: { edges, width, height, dense }, open }: { layout: Layout; open?: string }): VNode {
  const joined = (test: (edge: Edge) => boolean): string =>
    edges
      .filter(test)
      .map(({ path }) => path)
      .join('');
  return (
    <svg class="edges" width={width} height={height} aria-hidden="true">
      {!dense && <path d={joined(({ critical }) => !critical)} />}
      <path class="critical" d={joined(({ critical }) => critical)} />
      <path class="near" d={joined(({ from, to }) => from === open || to === open)} />
    </svg>
  );
}
