import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { unlessDamaged } from '../bus/stored.js';
import type { Tail } from '../bus/tail.js';

export const presenceSchema = z.object({
  id: z.string(),
  machines: z.array(z.string()),
  /** It serves until it is stopped, and takes jobs of every scope. */
  serving: z.boolean(),
  /** The scopes whose jobs it takes otherwise. */
  scopes: z.array(z.string()),
  /** Heavy jobs at once, if it has a limit. */
  slots: z.number().optional(),
  /** When it was taken for dead. The record stays, so that a host that only stalled learns of it however late. */
  buriedAt: z.number().optional(),
});
export type Presence = z.infer<typeof presenceSchema>;

const pongSchema = z.object({});
const PING_EVERY_MS = 1000;
const PING_TIMEOUT_MS = 2000;
// A host that has been killed has no subscription, which shows at once. One that is stalled only fails to answer.
const STRIKES_FOR = { nobody: 2, timeout: 1 };
const STRIKES_TO_DIE = 3;

/** The hosts that answer now. */
export async function liveHosts(bus: Bus): Promise<(Presence & { format: number })[]> {
  const all = await bus.store.list('host.*', presenceSchema.extend({ format: z.number() }));
  const listed = [...all.values()].filter(({ buriedAt }) => !buriedAt);
  const answers = await Promise.all(listed.map(({ id }) => ping(bus, id)));
  return listed.filter((_, index) => answers[index] !== 'nobody');
}

async function ping(bus: Bus, host: string): Promise<'answered' | 'nobody' | 'timeout'> {
  const reply = await bus.services.ask(`${host}.ping`, {}, pongSchema, PING_TIMEOUT_MS);
  return 'answer' in reply ? 'answered' : reply.silence;
}

/**
 * This host's place among the team's hosts. A wrong verdict that one is dead costs work but never correctness, since
 * every write is conditional. A host that is alone sends no pings.
 */
export class Peers {
  private readonly others = new Map<string, Presence>();
  private readonly strikes = new Map<string, number>();
  private readonly listeners: ((lost: boolean) => void)[] = [];
  private watching: Tail | undefined;
  private stopAnswering: (() => void) | undefined;
  private stopPinging: (() => void) | undefined;
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly bus: Bus,
    public self: Presence,
  ) {}

  get all(): Presence[] {
    return [this.self, ...this.others.values()];
  }

  has(host: string): boolean {
    return host === this.self.id || this.others.has(host);
  }

  /** As `has`, but sure also of a host that joined so lately that word of it has not come. */
  async isLive(host: string): Promise<boolean> {
    const found = this.has(host)
      ? undefined
      : await this.bus.store.get(`host.${host}`, presenceSchema).catch(unlessDamaged);
    // From now on it is pinged, which corrects an outdated read.
    if (found && !found.value.buriedAt) this.note(host, found.value);
    return this.has(host);
  }

  onChange(listener: (lost: boolean) => void): void {
    this.listeners.push(listener);
  }

  async join(): Promise<void> {
    this.stopAnswering = this.bus.services.serve(`${this.self.id}.ping`, pongSchema, () => ({}));
    await this.update({});
    this.watching = this.bus.store.watch('host.*', presenceSchema, (key, record) =>
      this.note(key.slice('host.'.length), record?.value.buriedAt ? undefined : record?.value),
    );
    await this.watching.caughtUp;
    await Promise.all(
      [...this.others.keys()].map(async (id) => (await ping(this.bus, id)) === 'nobody' && this.bury(id)),
    );
  }

  update(changes: Partial<Presence>): Promise<void> {
    this.self = { ...this.self, ...changes };
    this.writing = this.writing.then(() => this.stopAnswering && this.bus.store.put(`host.${this.self.id}`, this.self));
    return this.writing;
  }

  /** Stops watching the others. It still answers them. */
  withdraw(): void {
    this.watching?.stop();
    this.watching = undefined;
    this.stopPinging?.();
  }

  async leave(): Promise<void> {
    this.withdraw();
    this.stopAnswering?.();
    this.stopAnswering = undefined;
    await this.writing;
    await this.bus.store.remove(`host.${this.self.id}`);
  }

  private note(id: string, presence: Presence | undefined): void {
    if (id === this.self.id) {
      if (presence) return;
      // It was taken for dead, and is back.
      this.update({}).catch((error: unknown) => this.bus.fail(error));
    } else if (presence) this.others.set(id, presence);
    else if (!this.others.delete(id)) return;
    this.strikes.delete(id);
    this.schedulePings();
    for (const listener of this.listeners) listener(presence === undefined);
  }

  private schedulePings(): void {
    if (this.stopPinging || !this.watching || this.others.size === 0) return;
    this.stopPinging = this.bus.clock.after(PING_EVERY_MS, () => {
      Promise.all([...this.others.keys()].map((id) => this.check(id))).then(
        () => {
          this.stopPinging = undefined;
          this.schedulePings();
        },
        (error: unknown) => this.bus.fail(error),
      );
    });
  }

  private async check(id: string): Promise<void> {
    const answer = await ping(this.bus, id);
    if (answer === 'answered') return void this.strikes.delete(id);
    // The silence may be this host's own or the servers', so the last strike must fall while it reaches a quorum.
    const asked = this.bus.clock.now();
    await this.bus.store.read(`host.${id}`);
    if (this.bus.clock.now() - asked > PING_TIMEOUT_MS) return void this.strikes.set(id, STRIKES_TO_DIE - 1);
    const strikes = (this.strikes.get(id) ?? 0) + STRIKES_FOR[answer];
    this.strikes.set(id, strikes);
    if (strikes >= STRIKES_TO_DIE && this.others.has(id)) await this.bury(id);
  }

  private async bury(id: string): Promise<void> {
    const { store, clock } = this.bus;
    await store.put(`host.${id}`, { id, machines: [], serving: false, scopes: [], buriedAt: clock.now() });
    this.note(id, undefined);
  }
}
