import { readMail } from '../../actors/mail.js';
import type { Bus } from '../../bus/bus.js';
import type { Entry, Tail } from '../../bus/tail.js';
import { envelopeIn } from '../../store/journal.js';
import { type Moment, momentOfEvent, momentOfMail } from '../../views/history.js';
import type { RunView } from '../../views/run-view.js';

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
  const takeEvent = (entry: Entry): void => {
    const event = envelopeIn(entry);
    if (event) take(`event ${event.id}`, momentOfEvent(event, view.run));
  };
  const takeMail = (entry: Entry): void => {
    const read = readMail(bus.subjects, entry);
    if ('envelope' in read) take(`mail ${read.envelope.id}`, momentOfMail(read.envelope, view.run));
  };

  const tails = [
    bus.tail('events', { filter: bus.subjects.event('member.*'), from: events }, takeEvent),
    bus.tail('events', { filter: bus.subjects.event('leaf.*'), from: events }, takeEvent),
    bus.tail('events', { filter: bus.subjects.event('reply'), from: events }, takeEvent),
    bus.tail('mail', { from: mail }, takeMail),
  ];
  return {
    caughtUp: Promise.all(tails.map(({ caughtUp }) => caughtUp)).then(flush),
    stop(): void {
      clearTimeout(timer);
      for (const tail of tails) tail.stop();
    },
  };
}
