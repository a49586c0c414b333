import type { Bus } from '../bus/bus.js';
import type { Address } from '../bus/subjects.js';
import { askRouter, askRouterOnce } from './ask-router.js';
import { awakeRequestSchema } from './awake.js';
import { type JobHandlers, Jobs } from './jobs/jobs.js';
import { Peers } from './peers.js';
import type { Registry } from './registry.js';
import { Election } from './router/election.js';
import { Placement, serveTurns } from './router/placement.js';
import type { Sender } from './sender.js';
import { Residents } from './turn/residents.js';

export interface HostOptions {
  bus: Bus;
  sender: Sender;
  registry: Registry;
  work: JobHandlers;
  /** It stays until stopped, so it is given members and takes every job. */
  serving: boolean;
}

/** Runs durable machines and their jobs in this process, alone or beside other hosts of the team. */
export class Host {
  readonly jobs: Jobs;
  readonly peers: Peers;
  private readonly bus: Bus;
  private readonly sender: Sender;
  private readonly residents: Residents;
  private readonly election: Election;
  private readonly services: (() => void)[];

  private constructor({ bus, sender, registry, work, serving }: HostOptions) {
    const id = bus.clock.newId();
    this.bus = bus;
    this.sender = sender;
    const slots = Number.isFinite(work.slots) ? work.slots : undefined;
    this.peers = new Peers(bus, { id, machines: [...registry.machines], serving, scopes: [], slots });
    this.jobs = new Jobs(bus, this.peers, sender, work, (address) => this.residents.hold(address));
    this.residents = new Residents(bus, id, registry, sender);
    const placement = new Placement(bus, this.peers, this.residents);
    this.election = new Election(this.peers, { bus, host: id, placement, sender, registry, jobs: this.jobs });
    this.services = [
      serveTurns(bus, id, this.residents),
      bus.services.serve(`${id}.awake`, awakeRequestSchema, async ({ rest }) => {
        if (rest) this.residents.rest();
        if (rest) await sender.drain();
        return { addresses: this.residents.addresses };
      }),
    ];
  }

  static async start(options: HostOptions): Promise<Host> {
    const host = new Host(options);
    await host.peers.join();
    await host.election.start();
    return host;
  }

  /** Resolves when no mail is left to handle, that which handling sent included. Parked mail does not count. */
  async idle(): Promise<void> {
    await this.sender.drain();
    await askRouter(this.bus, { until: 'idle' });
  }

  /**
   * As `idle`, for one matter: a busy team may never be idle as a whole. `matter` gives a text that all its mail holds,
   * and is asked once the mail that was there at the call has been handled.
   */
  async idleAbout(matter: () => string | Promise<string>): Promise<void> {
    await this.sender.drain();
    if (await askRouterOnce(this.bus, { until: 'idle' })) return;
    for (let place = await this.bus.end('mail'); ; ) {
      await this.handled(place);
      const text = await matter();
      const later = await this.bus.scan('mail', { from: place + 1 });
      if (!later.some((entry) => entry.text.includes(text))) return;
      place = later.at(-1)?.seq ?? place;
    }
  }

  /** Resolves when the mail up to a place in the log has been handled. */
  async handled(place: number): Promise<void> {
    await askRouter(this.bus, { until: place });
  }

  /** A stopped address takes no mail; its mail waits. */
  async setStopped(address: Address, stopped: boolean): Promise<void> {
    await askRouter(this.bus, { address, stopped });
  }

  async close(): Promise<void> {
    try {
      // Its jobs report to the router, and if that leaves meanwhile this host must still be able to take its place.
      await this.jobs.close();
      await this.sender.drain();
      this.peers.withdraw();
      await this.election.close();
    } finally {
      for (const stop of this.services) stop();
      this.jobs.board.stop();
      this.residents.close();
    }
    await this.sender.drain();
    await this.peers.leave();
  }
}
