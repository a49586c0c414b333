import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import type { RunHead } from '../../protocol.js';
import type { Live } from '../live.js';
import type { Route } from '../route.js';
import { MailList } from '../widgets/mail-list.js';
import { useNow } from '../widgets/parts.js';
import { useSize } from '../widgets/size.js';
import { Zoom } from '../widgets/zoom.js';
import { duration } from '../words.js';
import { type Lane, lanesOf, type Span } from './lanes.js';
import { AWAKE_Y, heightOf, MailLines, TimelineLane } from './timeline-lane.js';

const NAMES_WIDTH = 148;
const END_ROOM = 28;
const TICK_ROOM = 90;
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400, 604_800];
const MOST_ZOOM = 64;
const MAIL_LISTED = 100;
// Members go to sleep a moment after the last thing that happened.
const AFTERMATH_MS = 500;

interface Props {
  live: Live;
  run: RunHead;
  route: Route;
}

/** Every bar moves as time passes, so a running run is drawn once a second and not at each change. */
export function Timeline({ live, run, route }: Props): VNode {
  const isRunning = run.status === 'running';
  const now = useNow(isRunning);
  return useMemo(() => <Chart live={live} run={run} route={route} now={now} />, [isRunning ? now : live, route]);
}

function Chart({ live, run, route, now }: Props & { now: number }): VNode {
  const rows = [...live.tasks.values()];
  const lastChange = Math.max(...[run, ...rows].map(({ since }) => Date.parse(since)));
  const period = {
    from: Date.parse(run.startedAt),
    to: Math.max(lastChange + AFTERMATH_MS, run.status === 'running' ? now : 0),
  };
  const { lanes, mail } = useMemo(
    () =>
      lanesOf(
        live.moments,
        rows.map(({ owner }) => owner),
        period,
      ),
    [live.moments, live.keys, period.to],
  );
  const keys = useMemo(() => new Map(rows.map(({ id, owner, key }) => [`${owner}\n${id}`, key])), [live.keys]);

  const [frame, room] = useSize();
  const [listed, setListed] = useState(MAIL_LISTED);
  const [zoom, setZoom] = useState(1);
  const [scrolled, setScrolled] = useState(0);
  const width = Math.max(200, room.width - NAMES_WIDTH - END_ROOM) * zoom;
  const x = (time: number): number => (Math.max(0, time - period.from) / (period.to - period.from)) * width;
  const { tops, height } = stack(lanes);
  // A run may have a thousand members, so only the lanes in and near sight are drawn.
  const inSight = lanes.filter((lane) => {
    const top = tops.get(lane.name) ?? 0;
    return top + heightOf(lane) > scrolled - room.height / 2 && top < scrolled + room.height * 1.5;
  });
  const ends = new Map([...tops].map(([name, top]) => [name, top + AWAKE_Y]));

  return (
    <section class="timeline" aria-label="Timeline">
      <div class="toolbar">
        <span class="key">
          <i class="key-awake" /> awake
        </span>
        <span class="key">
          <i class="key-asleep" /> asleep
        </span>
        <span class="key">
          <i class="key-leaf" /> a leaf at work
        </span>
        <span class="key">
          <i class="key-mail" /> a message arrives
        </span>
        <Zoom
          onFit={() => setZoom(1)}
          onZoom={(steps) => setZoom(Math.min(MOST_ZOOM, Math.max(1, zoom * 2 ** steps)))}
        />
      </div>
      <div class="timeline-frame" ref={frame} onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}>
        <div class="axis" style={{ width: `${width + NAMES_WIDTH + END_ROOM}px` }}>
          {ticks(period, width).map((time) => (
            <span key={time} style={{ left: `${NAMES_WIDTH + x(time)}px` }}>
              {duration(time - period.from)}
            </span>
          ))}
        </div>
        <div class="lanes" style={{ width: `${width + NAMES_WIDTH + END_ROOM}px`, height: `${height}px` }}>
          <MailLines
            mail={mail}
            ends={ends}
            x={x}
            width={width}
            height={height}
            inSight={new Set(inSight.map(({ name }) => name))}
          />
          {inSight.map((lane) => (
            <TimelineLane
              key={lane.name}
              lane={lane}
              x={x}
              width={width}
              route={route}
              top={tops.get(lane.name) ?? 0}
              isLive={run.status === 'running'}
              keyOf={(task) => keys.get(`${lane.name}\n${task}`)}
            />
          ))}
        </div>
      </div>
      <div class="timeline-mail">
        <h2>{counted(mail.length, 'message')}</h2>
        <MailList
          mail={mail
            .map((each, id) => ({ ...each, id }))
            .slice(-listed)
            .reverse()}
        />
        {mail.length > listed && (
          <p class="cut">
            {counted(mail.length - listed, 'earlier message')} not shown.
            <button type="button" class="chip" onClick={() => setListed(listed * 2)}>
              Show earlier
            </button>
          </p>
        )}
      </div>
    </section>
  );
}

function stack(lanes: Lane[]): { tops: Map<string, number>; height: number } {
  const tops = new Map<string, number>();
  let height = 0;
  for (const lane of lanes) {
    tops.set(lane.name, height);
    height += heightOf(lane);
  }
  return { tops, height };
}

function ticks({ from, to }: Span, width: number): number[] {
  const least = ((to - from) / width) * TICK_ROOM;
  const step = TICK_SECONDS.map((seconds) => seconds * 1000).find((ms) => ms >= least) ?? least;
  return Array.from({ length: Math.ceil((to - from - least / 4) / step) }, (_, index) => from + index * step);
}
