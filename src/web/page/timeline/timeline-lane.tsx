import type { VNode } from 'preact';
import type { MailMoment } from '../../../views/history.js';
import { linkTo, type Route } from '../route.js';
import { Mark, type State } from '../widgets/parts.js';
import { duration } from '../words.js';
import type { Lane, Span } from './lanes.js';

type Scale = (time: number) => number;

export const AWAKE_Y = 17;
const FIRST_ROW_Y = 28;
const ROW_HEIGHT = 24;
const LABEL_ROOM = 22;
const OUTCOMES: Record<string, State | undefined> = {
  passed: 'accepted',
  failed: 'failed',
  hopeless: 'failed',
  asks: 'waiting',
};

export function heightOf({ rows }: Lane): number {
  return FIRST_ROW_Y + rows * ROW_HEIGHT + 6;
}

interface LaneProps {
  lane: Lane;
  top: number;
  width: number;
  x: Scale;
  route: Route;
  isLive: boolean;
  keyOf(task: string): string | undefined;
}

export function TimelineLane({ lane, top, width, x, route, isLive, keyOf }: LaneProps): VNode {
  const { name, awake, leaves } = lane;
  const place = ({ from, to }: Span): { left: string; width: string } => ({
    left: `${x(from)}px`,
    width: `${x(to) - x(from)}px`,
  });
  return (
    <div class="lane" style={{ top: `${top}px`, height: `${heightOf(lane)}px` }}>
      <b class="lane-name clip">
        {name === 'user' ? (
          'you'
        ) : name === 'leader' ? (
          name
        ) : (
          <a href={linkTo({ view: 'members', run: route.run, member: name })}>{name}</a>
        )}
      </b>
      <div class={name === 'user' ? 'track' : 'track sleeps'} style={{ width: `${width}px` }}>
        {awake.map((span, index) => (
          <i
            key={index}
            class="awake"
            style={place(span)}
            title={`${name} was awake for ${duration(span.to - span.from)}`}
          />
        ))}
        {leaves.map((leaf, index) => {
          const state = leaf.outcome ? (OUTCOMES[leaf.outcome] ?? 'cancelled') : isLive ? 'running' : 'interrupted';
          const label = `${leaf.task}, attempt ${leaf.attempt}: ${leaf.outcome ?? state}, ${duration(leaf.to - leaf.from)}`;
          return (
            <a
              key={index}
              class={`leaf is-${state}`}
              href={linkTo({ view: 'timeline', run: route.run, task: keyOf(leaf.task) })}
              title={label}
              aria-label={label}
              style={{ ...place(leaf), top: `${FIRST_ROW_Y + leaf.row * ROW_HEIGHT}px` }}
            >
              {x(leaf.to) - x(leaf.from) > LABEL_ROOM && (
                <>
                  <Mark state={state} />
                  <span class="clip">{leaf.task}</span>
                </>
              )}
            </a>
          );
        })}
      </div>
    </div>
  );
}

interface MailProps {
  mail: MailMoment[];
  ends: ReadonlyMap<string, number>;
  inSight: ReadonlySet<string>;
  x: Scale;
  width: number;
  height: number;
}

/** A line from sender to receiver, with a dot where it arrives. */
export function MailLines({ mail, ends, inSight, x, width, height }: MailProps): VNode {
  const [lines, dots] = [new Set<string>(), new Set<string>()];
  for (const { at, from, to } of mail) {
    if (!inSight.has(from) && !inSight.has(to)) continue;
    const left = Math.round(x(Date.parse(at))) + 0.5;
    lines.add(`M${left} ${ends.get(from)}V${ends.get(to)}`);
    dots.add(`M${left} ${ends.get(to)}h0`);
  }
  // Where lines crowd, they fade and the dots shrink, so that the leaves stay readable.
  const opacity = Math.min(0.55, width / lines.size / 25);
  const dotSize = opacity < 0.2 ? 2 : 5;
  return (
    <>
      <svg class="mail-lines" width={width} height={height} aria-hidden="true">
        <path d={[...lines].join('')} opacity={opacity} />
      </svg>
      <svg class="mail-lines dots" width={width} height={height} aria-hidden="true">
        <path d={[...dots].join('')} stroke-width={dotSize} />
      </svg>
    </>
  );
}
