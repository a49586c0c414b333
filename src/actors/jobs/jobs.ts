import type { Bus } from '../../bus/bus.js';
import type { Address } from '../../bus/subjects.js';
import { sleep } from '../../common/clock.js';
import { askRouterOnce } from '../ask-router.js';
import type { JobOrder } from '../effects.js';
import type { JobHandler, JobRecord } from '../job.js';
import type { Peers } from '../peers.js';
import type { Sender } from '../sender.js';
import { readTable } from '../stored/commit.js';
import { Claim } from './claim.js';
import { JobBoard } from './job-board.js';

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

/** Claims and does the jobs of the scopes that this host drives, if nobody alive holds them. */
export class Jobs {
  readonly board: JobBoard;
  private readonly claiming = new Map<string, Promise<void>>();
  private readonly held = new Map<string, { claim: Claim; ended: Promise<void> }>();
  /** How many of both are heavy. */
  private load = 0;
  /** Each job as the board had it at this host's last word with the router. Only news of it is worth a claim. */
  private readonly outdated = new WeakSet<JobRecord>();
  /** A serving host begins to take jobs when it is first told to drive any. */
  private isDriving = false;
  /** Whether a job was passed over for want of a slot. */
  private isShort = false;
  private closed = false;

  constructor(
    private readonly bus: Bus,
    private readonly peers: Peers,
    private readonly sender: Sender,
    private readonly work: JobHandlers,
    private readonly keepAwake: (address: Address) => () => void,
  ) {
    this.board = new JobBoard(bus, (key, job) => {
      this.held.get(key)?.claim.notice(job);
      if (job) this.consider(key, job);
    });
    peers.onChange(() => this.considerAll());
    work.onChange?.(() => this.considerAll());
  }

  /** Starts to take the jobs of a scope. A serving host takes them all. */
  async drive(scope: string): Promise<void> {
    const { serving, scopes } = this.peers.self;
    if (!serving && !scopes.includes(scope)) await this.peers.update({ scopes: [...scopes, scope] });
    await this.board.caughtUp;
    this.isDriving = true;
    this.considerAll();
  }

  async stopDriving(scope: string): Promise<void> {
    const { scopes } = this.peers.self;
    if (scopes.includes(scope)) await this.peers.update({ scopes: scopes.filter((other) => other !== scope) });
  }

  /** For the router's own host. With no rival, the claim shares the commit that orders the job. */
  ordered(key: string, job: JobRecord): void {
    if (!this.hasRival(job)) this.consider(key, job);
  }

  /** Takes the cancelled jobs of a scope that no live host has, so that they give their outcomes. It starts no other. */
  async windUp(scope: string): Promise<void> {
    for (const [key, job] of await readTable(this.bus, 'job'))
      if (job.scope === scope && job.cancelled && job.host !== this.peers.self.id && !this.isInHand(key))
        await this.claim(key, job);
  }

  get busy(): boolean {
    return this.held.size + this.claiming.size > 0;
  }

  /** Resolves once this host holds no job, and is claiming none. */
  async finished(): Promise<void> {
    while (this.busy)
      await Promise.all([...this.claiming.values(), ...[...this.held.values()].map(({ ended }) => ended)]);
  }

  /** Stops the work in hand, and leaves it for another host or a later one. */
  async close(): Promise<void> {
    this.closed = true;
    for (const { claim } of this.held.values()) claim.stop('interrupted');
    await this.finished();
  }

  private isInHand(key: string): boolean {
    return this.claiming.has(key) || this.held.has(key);
  }

  private considerAll(): void {
    this.isShort = false;
    for (const [key, job] of this.board.open) this.consider(key, job);
  }

  /** One that names this host and is not in hand was let go with no word reaching the router. */
  private consider(key: string, job: JobRecord): void {
    const isAnothers = job.host !== null && job.host !== this.peers.self.id && this.peers.has(job.host);
    if (!isAnothers && !this.isInHand(key) && !this.outdated.has(job) && this.canTake(job)) void this.claim(key, job);
  }

  private claim(key: string, job: JobRecord): Promise<void> {
    const handicap = job.heavy && this.hasRival(job) ? this.load * HANDICAP_PER_JOB_MS : 0;
    if (job.heavy) this.load++;
    const claimed = this.ask(key, job, handicap)
      .then((won) => {
        this.claiming.delete(key);
        if (won) this.start(key, won);
        else this.letGo(key, job);
      })
      .catch((error: unknown) => {
        this.claiming.delete(key);
        this.bus.fail(error);
      });
    this.claiming.set(key, claimed);
    return claimed;
  }

  /** Resolves with the job, if it is now this host's. */
  private async ask(key: string, job: JobRecord, handicap: number): Promise<JobRecord | undefined> {
    const { id } = this.peers.self;
    const { host, claims } = job;
    if (host && host !== id && (await this.peers.isLive(host))) return undefined;
    if (handicap > 0) await sleep(this.bus.clock, handicap);
    const report = { key, held: { host, claims }, act: { kind: 'claim', host: id } } as const;
    while (!this.closed) {
      const reply = await askRouterOnce(this.bus, { report, after: 0 });
      if (!reply) continue;
      this.outdated.add(job);
      return reply.job?.host === id && reply.job.claims === claims + 1 ? reply.job : undefined;
    }
    return undefined;
  }

  private start(key: string, job: JobRecord): void {
    const claim = new Claim(this.bus, this.sender, key, job);
    // Word of a cancellation may have come before the answer to the claim.
    const heard = this.board.open.get(key);
    if (heard) claim.notice(heard);
    if (this.closed) claim.stop('interrupted');
    const release = this.keepAwake(job.owner.address);
    const { type } = job;
    const handler = this.work.handlers[type] ?? (() => Promise.reject(new Error(`There is no "${type}" job.`)));
    const ended = claim
      .run(handler)
      .catch((error: unknown) => this.bus.fail(error))
      .finally(() => {
        release();
        this.held.delete(key);
        this.letGo(key, job);
      });
    this.held.set(key, { claim, ended });
  }

  private letGo(key: string, { heavy }: JobRecord): void {
    if (heavy) this.load--;
    const latest = this.board.open.get(key);
    if (heavy && this.isShort) this.considerAll();
    else if (latest) this.consider(key, latest);
  }

  /** A command that only drives a run takes no more at once than a host that was started to serve. */
  private get slots(): number {
    const serving = this.peers.self.serving ? [] : this.peers.all.filter((host) => host.serving);
    return Math.min(this.work.slots, ...serving.map(({ slots = Number.POSITIVE_INFINITY }) => slots));
  }

  private canTake(job: JobRecord): boolean {
    const { scope, heavy, cancelled } = job;
    const { serving, scopes } = this.peers.self;
    if (this.closed || this.bus.signal.aborted || !(serving ? this.isDriving : scopes.includes(scope))) return false;
    if (cancelled) return true;
    if (!heavy || this.load < this.slots) return this.work.offers(job, this.hasRival(job));
    this.isShort = true;
    return false;
  }

  private hasRival({ scope }: JobRecord): boolean {
    return this.peers.all.some((host) => host !== this.peers.self && (host.serving || host.scopes.includes(scope)));
  }
}
