import type { Bus } from '../../bus/bus.js';
import type { Envelope } from '../../bus/envelope.js';
import type { Tail } from '../../bus/tail.js';
import { parsePart } from '../../machines/plan.js';
import { followLog, followMail } from '../../store/listen.js';
import { type Moment, momentOfEvent, momentOfMail } from '../../views/history.js';
import type { RunView, TaskView } from '../../views/run-view.js';

// The leader wakes, and gets its mail, just before the run starts.
const LEAD_MS = 1000;
const BURST_MS = 50;
const MOST_MOMENTS = 100_000;

/** Passes on sleep, leaves and mail from a run's start on, in bursts that are not sorted by time. */
export async function followHistory(bus: Bus, view: RunView, onMoments: (moments: Moment[]) => void): Promise<Tail> {
  const start = Date.parse(view.startedAt) - LEAD_MS;
  const [events, mail] = await Promise.all([bus.placeAt('events', start), bus.placeAt('mail', start)]);
  const taken = new Set<string>();
  let burst: Moment[] = [];
  let timer: NodeJS.Timeout | undefined;

  const flush = (): void => {
    clearTimeout(timer);
    if (burst.length > 0) onMoments(burst);
    [burst, timer] = [[], undefined];
  };
  const take = (id: string, moment: Moment | undefined): void => {
    if (!moment || Number.isNaN(Date.parse(moment.at)) || taken.has(id) || taken.size >= MOST_MOMENTS) return;
    taken.add(id);
    burst.push(moment);
    timer ??= setTimeout(flush, BURST_MS);
  };
  const tails = [
    ...['member.*', 'leaf.*', 'reply'].map((kind) =>
      followLog(bus, 'events', { filter: bus.subjects.event(kind), from: events }, (event) =>
        take(`event ${event.id}`, momentOfEvent(event, view.run)),
      ),
    ),
    followMail(bus, { from: mail }, (envelope) => take(`mail ${envelope.id}`, momentOfMail(envelope, view.run))),
  ];
  return {
    caughtUp: Promise.all(tails.map(({ caughtUp }) => caughtUp)).then(flush),
    stop(): void {
      clearTimeout(timer);
      for (const tail of tails) tail.stop();
    },
  };
}

/** Passes on the kept mail, then new mail: that of one task, or that of a run together with members' own talk. */
export function conversation(
  bus: Bus,
  { view, task }: { view?: RunView; task?: TaskView },
  onMail: (envelope: Envelope) => void,
): Tail {
  const bears = ({ part: name, body }: Envelope): boolean => {
    const part = name === undefined ? undefined : parsePart(name);
    if (!part) return !task;
    if (!view || !part.plan.startsWith(view.run)) return false;
    if (!task) return true;
    const isItsOwn = part.machine === 'assignment' && part.plan === task.plan && part.index === task.index;
    return isItsOwn || body.task === task.id || part.plan.startsWith(`${task.plan}-m${task.index}-`);
  };
  return followMail(bus, {}, (envelope) => bears(envelope) && onMail(envelope));
}
