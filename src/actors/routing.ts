import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { type Found, NOTHING } from '../bus/store.js';
import { unlessDamaged } from '../bus/stored.js';
import { sleep } from '../common/clock.js';
import { codeOf, messageOf } from '../common/errors.js';
import { Alarms } from './alarms.js';
import { Halts } from './halts.js';
import { wake } from './mail.js';
import type { Peers } from './peers.js';
import type { Placement } from './placement.js';
import type { Registry } from './registry.js';
import { progressSchema, Router } from './router.js';
import type { Sender } from './sender.js';
import { afterRewind, dropMarks, trim } from './upkeep.js';

export const LEASE_KEY = 'router';
export const leaseSchema = progressSchema.extend({ host: z.string() });
type Lease = z.infer<typeof leaseSchema>;
export const FIRST_LEASE: Lease = { floor: 0, parked: [], stopped: [], host: '' };

const SAVE_AFTER_MS = 250;
const TIDY_AFTER_MS = 1000;
const TRIM_EVERY_MS = 24 * 3600 * 1000;
const PATIENCE_MS = 1000;

const requestSchema = z.union([
  z.object({ until: z.union([z.literal('idle'), z.number()]) }),
  z.object({ address: z.string(), stopped: z.boolean() }),
  /** Offers the halted their mail again. */
  z.object({ unpark: z.literal(true) }),
]);
export type RouterRequest = z.infer<typeof requestSchema>;
const replySchema = z.object({ done: z.boolean() });

/** Asks whichever host routes the team's mail, until it is done. */
export async function askRouter(bus: Bus, request: RouterRequest): Promise<void> {
  while (!(await askRouterOnce(bus, request)));
}

/** Resolves with whether it was done within a second or so. */
export async function askRouterOnce(bus: Bus, request: RouterRequest): Promise<boolean> {
  const lease = await bus.store.find(LEASE_KEY, leaseSchema).catch(unlessDamaged);
  // Mail makes the router store its progress, and so mend the lease.
  if (!lease) await wake(bus, [{ identity: { address: 'leader' } }]);
  const host = lease?.value?.host;
  const reply = host && (await bus.services.ask(`${host}.router`, request, replySchema, PATIENCE_MS * 3));
  return reply && 'answer' in reply ? reply.answer.done : sleep(bus.clock, 50).then(() => false);
}

/** A damaged lease is kept in the archive. The log can be read again from its start, since receivers know repeats. */
export async function readLease(bus: Bus): Promise<Found<Lease>> {
  try {
    return await bus.store.confirm(LEASE_KEY, leaseSchema);
  } catch (error) {
    if (codeOf(error) !== 'damaged-record') throw error;
    const { value: text, revision } = await bus.store.read(LEASE_KEY);
    await bus.archive.put(`damaged.${LEASE_KEY}.${revision}`, { text });
    const cause = messageOf(error).replace(/ It was left.*/, '');
    bus.warn(`${cause} It was archived and is made anew, so a member that was paused takes mail again.`);
    return { value: undefined, revision };
  }
}

interface Term {
  router: Router;
  alarms: Alarms;
  halts: Halts;
  lease: Found<Lease>;
  stopServing(): void;
}

/**
 * One host at a time reads the mail log, by a lease that any host takes when its holder is gone. Two that both believe
 * they hold it only deliver the same mail twice, which receivers recognise.
 */
export class Routing {
  private term: Term | undefined;
  private steps: Promise<void> = Promise.resolve();
  private readonly soon = new Map<'save' | 'tidy', () => void>();
  private readonly waiters = new Set<() => void>();
  private trimmedAt = 0;
  private closed = false;

  constructor(
    private readonly bus: Bus,
    private readonly peers: Peers,
    private readonly parts: { placement: Placement; sender: Sender; registry: Registry },
  ) {}

  start(): Promise<void> {
    this.peers.onChange((lost) => {
      this.term?.router.unpark();
      if (lost) this.step(() => this.elect()).catch((error: unknown) => this.bus.fail(error));
    });
    return this.step(() => this.elect());
  }

  close(): Promise<void> {
    this.closed = true;
    return this.step(async () => {
      const { term } = this;
      const isUntidy = this.soon.has('tidy');
      await this.resign();
      if (term) await Promise.all([this.save(term), isUntidy && dropMarks(this.bus)]);
    });
  }

  private step(step: () => Promise<void>): Promise<void> {
    const done = this.steps.then(step);
    this.steps = done.catch(() => {});
    return done;
  }

  private async elect(): Promise<void> {
    if (this.closed) return;
    const { bus } = this;
    const { id } = this.peers.self;
    const { value: held = FIRST_LEASE, revision: from } = await readLease(bus);
    if (held.host === id && this.term) return this.term.alarms.wakeBusy();
    await this.resign();
    if (held.host && held.host !== id && (await this.peers.isLive(held.host))) return;

    const value = { ...(await afterRewind(bus, held)), host: id };
    const revision = await bus.store.replace(LEASE_KEY, value, from);
    if (!revision) return this.elect();
    await this.trim(value);
    const { placement, sender, registry } = this.parts;
    const halts = new Halts(bus, sender, registry);
    const term: Term = {
      lease: { value, revision },
      router: new Router({ bus, placement, sender, halts, onProgress: () => this.noteProgress() }, value),
      alarms: new Alarms(bus),
      halts,
      stopServing: bus.services.serve(`${id}.router`, requestSchema, (request) => this.answer(term, request)),
    };
    this.term = term;
    this.tidySoon();
    await term.alarms.wakeBusy();
  }

  private async resign(): Promise<void> {
    const { term } = this;
    this.term = undefined;
    for (const cancel of this.soon.values()) cancel();
    this.soon.clear();
    term?.stopServing();
    term?.alarms.stop();
    term?.halts.stop();
    await term?.router.close();
  }

  private noteProgress(): void {
    for (const waiter of this.waiters) waiter();
    this.once('save', SAVE_AFTER_MS, () => this.saveOrResign());
    this.tidySoon();
  }

  private tidySoon(): void {
    this.once('tidy', TIDY_AFTER_MS, () => dropMarks(this.bus));
  }

  private once(what: 'save' | 'tidy', ms: number, act: () => Promise<unknown>): void {
    if (!this.term || this.soon.has(what)) return;
    const cancel = this.bus.clock.after(ms, () => {
      this.soon.delete(what);
      act().catch((error: unknown) => this.bus.fail(error));
    });
    this.soon.set(what, cancel);
  }

  private saveOrResign(): Promise<void> {
    return this.step(async () => {
      if (this.term && !(await this.save(this.term))) await this.resign().then(() => this.elect());
    });
  }

  private async save(term: Term): Promise<boolean> {
    const value = { ...term.router.progress, host: this.peers.self.id };
    const renew = (lease: Lease | undefined): Lease | undefined => (lease?.host === value.host ? value : undefined);
    term.lease =
      (await this.bus.store.revise(LEASE_KEY, leaseSchema, renew, term.lease).catch(unlessDamaged)) ?? NOTHING;
    if (term.lease.value !== value) return false;
    await this.trim(value);
    return true;
  }

  /** An idle log does not grow. */
  private async trim(lease: Lease): Promise<void> {
    const now = this.bus.clock.now();
    if (now - this.trimmedAt < TRIM_EVERY_MS) return;
    this.trimmedAt = now;
    await trim(this.bus, lease);
  }

  private async answer(term: Term, request: RouterRequest): Promise<{ done: boolean }> {
    const { router } = term;
    if (!('until' in request)) {
      if ('unpark' in request) router.unpark();
      else router.setStopped(request.address, request.stopped);
      await this.saveOrResign();
      return { done: this.term === term };
    }
    const { until } = request;
    const deadline = this.bus.clock.now() + PATIENCE_MS;
    for (;;) {
      const end = until === 'idle' ? await this.bus.end('mail') : until;
      const reached = (): boolean => router.hasReached(end) && (until !== 'idle' || router.quiet);
      if (reached() && (until !== 'idle' || router.floor === (await this.bus.end('mail')))) return { done: true };
      if (!(await this.progressUntil(reached, deadline))) return { done: false };
    }
  }

  private progressUntil(reached: () => boolean, deadline: number): Promise<boolean> {
    const left = deadline - this.bus.clock.now();
    if (left <= 0) return Promise.resolve(false);
    return new Promise((resolve) => {
      const end = (isReached: boolean): void => {
        this.waiters.delete(look);
        cancel();
        resolve(isReached);
      };
      const look = (): void => void (reached() && end(true));
      const cancel = this.bus.clock.after(left, () => end(false));
      this.waiters.add(look);
      look();
    });
  }
}
