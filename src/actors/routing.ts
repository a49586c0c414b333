import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { NEVER_WRITTEN } from '../bus/store.js';
import { Alarms } from './alarms.js';
import type { Peers } from './peers.js';
import type { Placement } from './placement.js';
import { type Progress, progressSchema, Router } from './router.js';
import type { Sender } from './sender.js';

const KEY = 'router';
const leaseSchema = progressSchema.extend({ host: z.string() });
const SAVE_AFTER_MS = 250;
export const MAIL_RETENTION_MS = 30 * 24 * 3600 * 1000;
const TRIM_EVERY_MS = 24 * 3600 * 1000;
const PATIENCE_MS = 1000;

const requestSchema = z.union([
  z.object({ until: z.union([z.literal('idle'), z.number()]) }),
  z.object({ address: z.string(), stopped: z.boolean() }),
]);
export type RouterRequest = z.infer<typeof requestSchema>;
const replySchema = z.object({ done: z.boolean() });

/** Asks whichever host routes the team's mail, until it is done. */
export async function askRouter(bus: Bus, request: RouterRequest): Promise<void> {
  while (!(await askRouterOnce(bus, request)));
}

/** Resolves with whether it was done within a second or so. */
export async function askRouterOnce(bus: Bus, request: RouterRequest): Promise<boolean> {
  const host = (await bus.store.get(KEY, leaseSchema))?.value.host;
  const reply = host && (await bus.services.ask(`${host}.router`, request, replySchema, PATIENCE_MS * 3));
  return reply && 'answer' in reply ? reply.answer.done : delay(50, false);
}

interface Term {
  router: Router;
  alarms: Alarms;
  revision: number;
  stopServing(): void;
}

/**
 * One host at a time reads the mail log, by a lease that any host takes when its holder is gone. Two that both believe
 * they hold it only deliver the same mail twice, which receivers recognise.
 */
export class Routing {
  private term: Term | undefined;
  private steps: Promise<void> = Promise.resolve();
  private saving: NodeJS.Timeout | undefined;
  private readonly progress = new EventEmitter().setMaxListeners(0);
  private trimmedAt = 0;
  private closed = false;

  constructor(
    private readonly bus: Bus,
    private readonly peers: Peers,
    private readonly placement: Placement,
    private readonly sender: Sender,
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
      await this.resign();
      if (term) await this.save(term);
    });
  }

  private step(step: () => Promise<void>): Promise<void> {
    const done = this.steps.then(step);
    this.steps = done.catch(() => {});
    return done;
  }

  private async elect(): Promise<void> {
    if (this.closed) return;
    const { id } = this.peers.self;
    const lease = await this.bus.store.get(KEY, leaseSchema);
    if (lease?.value.host === id && this.term) return this.term.alarms.wakeBusy();
    await this.resign();
    if (lease && lease.value.host !== id && (await this.peers.isLive(lease.value.host))) return;

    const progress = lease?.value ?? { floor: 0, parked: [], stopped: [] };
    const revision = await this.bus.store.replace(KEY, { ...progress, host: id }, lease?.revision ?? NEVER_WRITTEN);
    if (!revision) return this.elect();
    await this.trimMail(progress);
    const term: Term = {
      revision,
      router: new Router(this.bus, this.placement, this.sender, progress, () => this.noteProgress()),
      alarms: new Alarms(this.bus),
      stopServing: this.bus.services.serve(`${id}.router`, requestSchema, (request) => this.answer(term, request)),
    };
    this.term = term;
    await term.alarms.wakeBusy();
  }

  private async resign(): Promise<void> {
    const { term } = this;
    this.term = undefined;
    clearTimeout(this.saving);
    this.saving = undefined;
    term?.stopServing();
    term?.alarms.stop();
    await term?.router.close();
  }

  private noteProgress(): void {
    this.progress.emit('made');
    if (!this.term) return;
    this.saving ??= setTimeout(() => {
      this.saving = undefined;
      this.saveOrResign().catch((error: unknown) => this.bus.fail(error));
    }, SAVE_AFTER_MS);
  }

  private saveOrResign(): Promise<void> {
    return this.step(async () => {
      if (this.term && !(await this.save(this.term))) await this.resign().then(() => this.elect());
    });
  }

  private async save(term: Term): Promise<boolean> {
    const { progress } = term.router;
    const revision = await this.bus.store.replace(KEY, { ...progress, host: this.peers.self.id }, term.revision);
    if (revision === undefined) return false;
    term.revision = revision;
    await this.trimMail(progress);
    return true;
  }

  /** Takes only progress that is stored, since the next host reads on from there. An idle log does not grow. */
  private async trimMail({ floor, parked }: Progress): Promise<void> {
    if (Date.now() - this.trimmedAt < TRIM_EVERY_MS) return;
    this.trimmedAt = Date.now();
    const keepFrom = parked.reduce((lowest, { from }) => Math.min(lowest, from), floor + 1);
    await this.bus.trimMail(new Date(Date.now() - MAIL_RETENTION_MS), keepFrom);
  }

  private async answer(term: Term, request: RouterRequest): Promise<{ done: boolean }> {
    const { router } = term;
    if ('stopped' in request) {
      router.setStopped(request.address, request.stopped);
      await this.saveOrResign();
      return { done: this.term === term };
    }
    const { until } = request;
    const signal = AbortSignal.timeout(PATIENCE_MS);
    try {
      for (;;) {
        const end = until === 'idle' ? await this.bus.end('mail') : until;
        const reached = (): boolean => router.floor >= end && (until !== 'idle' || router.quiet);
        if (reached() && (until !== 'idle' || router.floor === (await this.bus.end('mail')))) return { done: true };
        while (!reached()) await once(this.progress, 'made', { signal });
        signal.throwIfAborted();
      }
    } catch (error) {
      if (signal.aborted) return { done: false };
      throw error;
    }
  }
}
