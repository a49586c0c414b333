import type { Bus } from '../../bus/bus.js';
import { type Found, NOTHING } from '../../bus/store.js';
import { unlessDamaged } from '../../bus/stored.js';
import { Serial } from '../../common/serial.js';
import { hosts, type NearRouter, requestSchema } from '../ask-router.js';
import type { Peers } from '../peers.js';
import { FIRST_LEASE, LEASE_KEY, type Lease, leaseSchema, readLease } from '../stored/lease.js';
import { Term, type TermParts } from './term.js';
import { afterRewind, dropMarks, trim } from './upkeep.js';

const SAVE_AFTER_MS = 250;
const TIDY_AFTER_MS = 1000;
const TRIM_EVERY_MS = 24 * 3600 * 1000;

interface Office {
  term: Term;
  lease: Found<Lease>;
  stopServing(): void;
}

/**
 * One host at a time is the router, by a lease that any host takes when its holder is gone. The lease only says who
 * should be: of two that both believe it, the commit log refuses the one that began first.
 */
export class Election {
  private readonly bus: Bus;
  private office: Office | undefined;
  private readonly steps = new Serial();
  private readonly soon = new Map<'save' | 'tidy', () => void>();
  private trimmedAt = 0;
  private closed = false;

  constructor(
    private readonly peers: Peers,
    private readonly parts: TermParts,
  ) {
    this.bus = parts.bus;
  }

  get near(): NearRouter | undefined {
    return this.office?.term;
  }

  start(): Promise<void> {
    hosts.set(this.bus, this);
    this.peers.onChange((lost) => {
      this.office?.term.unpark();
      if (lost) this.inBackground(this.steps.run(() => this.elect()));
    });
    return this.steps.run(() => this.elect());
  }

  close(): Promise<void> {
    this.closed = true;
    hosts.delete(this.bus);
    return this.steps.run(async () => {
      const { office } = this;
      const isUntidy = this.soon.has('tidy');
      await this.resign();
      if (office) await Promise.all([this.save(office), isUntidy && dropMarks(this.bus)]);
    });
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.bus.fail(error));
  }

  private async elect(): Promise<void> {
    if (this.closed) return;
    const { bus, parts } = this;
    const { id } = this.peers.self;
    const { value: held = FIRST_LEASE, revision: from } = await readLease(bus);
    if (held.host === id && this.office) return this.office.term.wakeBusy();
    await this.resign();
    if (held.host && held.host !== id && (await this.peers.isLive(held.host))) return void parts.jobs.board.follow();

    const value = { ...(await afterRewind(bus, held)), host: id };
    const revision = await bus.store.replace(LEASE_KEY, value, from);
    if (!revision) return this.elect();
    await this.trim(value);
    const term = await Term.begin(parts, value, {
      onProgress: () => this.noteProgress(),
      save: () => this.saveOrResign(),
      onDeposed: () => this.inBackground(this.saveOrResign()),
    });
    if (!term) return this.elect();
    const stopServing = bus.services.serve(`${id}.router`, requestSchema, async (request) => ({
      reply: await term.answer(request, true),
    }));
    this.office = { term, lease: { value, revision }, stopServing };
    // The lease may have gone to another host meanwhile, whose term this one has ended.
    this.noteProgress();
  }

  private async resign(): Promise<void> {
    const { office } = this;
    this.office = undefined;
    for (const cancel of this.soon.values()) cancel();
    this.soon.clear();
    office?.stopServing();
    await office?.term.close();
  }

  private noteProgress(): void {
    this.once('save', SAVE_AFTER_MS, () => this.saveOrResign());
    this.once('tidy', TIDY_AFTER_MS, () => dropMarks(this.bus));
  }

  private once(what: 'save' | 'tidy', ms: number, act: () => Promise<unknown>): void {
    if (!this.office || this.soon.has(what)) return;
    const cancel = this.bus.clock.after(ms, () => {
      this.soon.delete(what);
      this.inBackground(act());
    });
    this.soon.set(what, cancel);
  }

  /** Resolves with whether the term that it had at the call goes on. */
  private saveOrResign(): Promise<boolean> {
    const { office } = this;
    return this.steps.run(async () => {
      if (this.office && !(await this.save(this.office))) await this.resign().then(() => this.elect());
      return this.office === office;
    });
  }

  private async save(office: Office): Promise<boolean> {
    const progress = await office.term.progress();
    if (!progress) return false;
    const value = { ...progress, host: this.peers.self.id };
    const renew = (lease: Lease | undefined): Lease | undefined => (lease?.host === value.host ? value : undefined);
    office.lease =
      (await this.bus.store.revise(LEASE_KEY, leaseSchema, renew, office.lease).catch(unlessDamaged)) ?? NOTHING;
    if (office.lease.value !== value) return false;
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
}
