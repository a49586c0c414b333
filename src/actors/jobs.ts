import type { Bus } from '../bus/bus.js';
import { NEVER_WRITTEN, NOTHING, type Versioned } from '../bus/store.js';
import { unlessDamaged } from '../bus/stored.js';
import type { Address } from '../bus/subjects.js';
import type { Tail } from '../bus/tail.js';
import { sleep } from '../common/clock.js';
import { Claim } from './claim.js';
import type { JobOrder, Word } from './effects.js';
import type { Identity } from './identity.js';
import { type JobHandler, type JobRecord, jobKey, jobRecordSchema, jobsIn } from './job.js';
import type { Peers } from './peers.js';
import type { Sender } from './sender.js';

export type Demand = Pick<JobOrder, 'scope' | 'needs'>;

export interface JobHandlers {
  handlers: Readonly<Record<string, JobHandler>>;
  /** Whether this host has what a job needs, and word of when that may have changed. */
  offers(demand: Demand, hasRival: boolean): boolean;
  onChange?(listener: () => void): void;
  /** Heavy jobs at once. */
  slots: number;
}

// Hosts race for a job. A busier one starts later, so that work goes to free slots.
const HANDICAP_PER_JOB_MS = 10;

/** The stored jobs of the scopes that this host drives. It claims those that nobody alive holds. */
export class Jobs {
  private readonly watches = new Map<string, Tail>();
  /** As last heard. */
  private readonly open = new Map<string, Versioned<JobRecord>>();
  private readonly claiming = new Map<string, boolean>();
  private readonly held = new Map<string, { claim: Claim; ended: Promise<void> }>();
  private closed = false;

  constructor(
    private readonly bus: Bus,
    private readonly peers: Peers,
    private readonly sender: Sender,
    private readonly work: JobHandlers,
    private readonly keepAwake: (address: Address) => () => void,
  ) {
    peers.onChange(() => this.considerAll());
    work.onChange?.(() => this.considerAll());
  }

  /** Starts to take the jobs of a scope. A serving host takes them all. */
  async drive(scope: string): Promise<void> {
    const { serving, scopes } = this.peers.self;
    const filter = serving ? 'job.*.*' : jobsIn(scope);
    const watch =
      this.watches.get(filter) ?? this.bus.store.watch(filter, jobRecordSchema, (key, job) => this.note(key, job));
    this.watches.set(filter, watch);
    if (!serving && !scopes.includes(scope)) await this.peers.update({ scopes: [...scopes, scope] });
    await watch.caughtUp;
    this.considerAll();
  }

  async stopDriving(scope: string): Promise<void> {
    this.watches.get(jobsIn(scope))?.stop();
    if (!this.watches.delete(jobsIn(scope))) return;
    for (const [key, job] of this.open) if (job.value.scope === scope) this.open.delete(key);
    await this.peers.update({ scopes: this.peers.self.scopes.filter((other) => other !== scope) });
  }

  async offer(owner: Identity, order: JobOrder, format: number): Promise<void> {
    const key = jobKey(owner, order);
    const job: JobRecord = { ...order, owner, host: null, claims: 0, formats: { input: format } };
    // With no rival, the claim can share the write that makes the job.
    if (this.canTake(job) && !this.hasRival(job) && !this.claiming.has(key) && !this.held.has(key)) {
      await this.claim(key, { value: job, revision: NEVER_WRITTEN });
    } else await this.bus.store.replace(key, job, NEVER_WRITTEN);
  }

  async cancel(owner: Identity, order: { scope: string; name: string }): Promise<void> {
    await this.bus.store.update(jobKey(owner, order), jobRecordSchema, (job) =>
      job && !job.outcome ? { ...job, cancelled: true } : undefined,
    );
  }

  async pass(owner: Identity, { word, ...order }: { scope: string; name: string; word: Word }): Promise<void> {
    await this.bus.store.update(jobKey(owner, order), jobRecordSchema, (job) =>
      job && !job.outcome && word.n > (job.word?.n ?? 0) ? { ...job, word } : undefined,
    );
  }

  /** Takes the cancelled jobs of a scope that no live host has, so that they give their outcomes. It starts no other. */
  async windUp(scope: string): Promise<void> {
    for (const key of (await this.bus.store.list(jobsIn(scope), jobRecordSchema)).keys()) {
      const job = await this.bus.store.get(key, jobRecordSchema);
      const isOver = job?.value.cancelled && job.value.host !== this.peers.self.id;
      if (job && isOver && !this.claiming.has(key) && !this.held.has(key)) await this.claim(key, job);
    }
  }

  get busy(): boolean {
    return this.held.size + this.claiming.size > 0;
  }

  /** Resolves once this host holds no job. */
  async finished(): Promise<void> {
    while (this.held.size > 0) await Promise.all([...this.held.values()].map(({ ended }) => ended));
  }

  /** Stops the work in hand, and leaves it for another host or a later one. */
  async close(): Promise<void> {
    this.closed = true;
    for (const watch of this.watches.values()) watch.stop();
    for (const { claim } of this.held.values()) claim.stop('interrupted');
    await this.finished();
  }

  private note(key: string, job: Versioned<JobRecord> | undefined): void {
    this.held.get(key)?.claim.notice(job);
    if (!job) this.open.delete(key);
    else {
      this.open.set(key, job);
      this.consider(key, job);
    }
  }

  private considerAll(): void {
    for (const [key, job] of this.open) this.consider(key, job);
  }

  private consider(key: string, job: Versioned<JobRecord>): void {
    const { host, outcome } = job.value;
    // One of this host's with an outcome only waits for its owner to take that.
    const isInHand = host === this.peers.self.id ? outcome !== undefined : host !== null && this.peers.has(host);
    if (isInHand || this.claiming.has(key) || this.held.has(key) || !this.canTake(job.value)) return;
    this.claim(key, job).catch((error: unknown) => this.bus.fail(error));
  }

  private async claim(key: string, { value, revision: from }: Versioned<JobRecord>): Promise<void> {
    const handicap = value.heavy && this.hasRival(value) ? this.load * HANDICAP_PER_JOB_MS : 0;
    this.claiming.set(key, value.heavy === true);
    try {
      const { id } = this.peers.self;
      if (value.host && value.host !== id && (await this.peers.isLive(value.host))) return;
      if (handicap > 0) await sleep(this.bus.clock, handicap);
      const claims = value.claims + 1;
      const take = (job: JobRecord | undefined): JobRecord | undefined =>
        job?.claims === value.claims && job.host === value.host && !job.outcome === !value.outcome
          ? { ...job, host: id, claims }
          : undefined;
      const { value: job, revision } =
        (await this.bus.store.revise(key, jobRecordSchema, take, { value, revision: from }).catch(unlessDamaged)) ??
        NOTHING;
      if (this.open.get(key)?.revision === from) this.open.delete(key);
      if (job?.host === id && job.claims === claims) this.start(key, { value: job, revision });
    } finally {
      this.claiming.delete(key);
    }
    if (!this.held.has(key)) this.considerAll();
  }

  private start(key: string, job: Versioned<JobRecord>): void {
    const claim = new Claim(this.bus, this.sender, key, job);
    // Word of a cancellation may have come before the answer to the claim.
    const heard = this.open.get(key);
    if (heard) claim.notice(heard);
    if (this.closed) claim.stop('interrupted');
    const release = this.keepAwake(job.value.owner.address);
    const { type } = job.value;
    const handler = this.work.handlers[type] ?? (() => Promise.reject(new Error(`There is no "${type}" job.`)));
    const ended = claim
      .run(handler)
      .then((isDone) => (isDone ? void this.open.delete(key) : this.reconcile(key)))
      .catch((error: unknown) => this.bus.fail(error))
      .finally(() => {
        release();
        this.held.delete(key);
        const latest = this.open.get(key);
        if (latest) this.consider(key, latest);
        if (claim.heavy) this.considerAll();
      });
    this.held.set(key, { claim, ended });
  }

  /** However this host came to let a job go, a record that still names it must not be left to nobody. */
  private async reconcile(key: string): Promise<void> {
    if (this.closed) return;
    const heard = this.open.get(key);
    const { value, revision } = (await this.bus.store.confirm(key, jobRecordSchema).catch(unlessDamaged)) ?? NOTHING;
    const latest = this.open.get(key);
    if (latest !== heard && (!latest || latest.revision > revision)) return;
    if (value) this.open.set(key, { value, revision });
    else this.open.delete(key);
  }

  private get load(): number {
    return (
      [...this.held.values()].filter(({ claim }) => claim.heavy).length +
      [...this.claiming.values()].filter(Boolean).length
    );
  }

  /** A command that only drives a run takes no more at once than a host that was started to serve. */
  private get slots(): number {
    const serving = this.peers.self.serving ? [] : this.peers.all.filter((host) => host.serving);
    return Math.min(this.work.slots, ...serving.map(({ slots = Number.POSITIVE_INFINITY }) => slots));
  }

  private canTake(job: JobRecord): boolean {
    const { scope, heavy, cancelled, outcome } = job;
    const { serving, scopes } = this.peers.self;
    if (this.closed || this.bus.signal.aborted || !(serving || scopes.includes(scope))) return false;
    if (cancelled || outcome) return true;
    return (!heavy || this.load < this.slots) && this.work.offers(job, this.hasRival(job));
  }

  private hasRival({ scope }: JobRecord): boolean {
    return this.peers.all.some((host) => host !== this.peers.self && (host.serving || host.scopes.includes(scope)));
  }
}
