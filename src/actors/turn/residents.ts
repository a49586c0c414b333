import type { Bus } from '../../bus/bus.js';
import { type Address, nameOf } from '../../bus/subjects.js';
import { askRouterOnce } from '../ask-router.js';
import { announcement } from '../effects.js';
import { type Identity, keyOf } from '../identity.js';
import type { Order, Result } from '../order.js';
import { haltedBy, type Registry } from '../registry.js';
import type { Sender } from '../sender.js';
import { Resident } from './resident.js';
import { Wakefulness } from './wakefulness.js';

interface Awake {
  resident: Resident;
  last?: { order: Pick<Order, 'term' | 'n'>; result: Result };
  /** Lets it sleep again, while something that it invoked keeps it awake. */
  release?: () => void;
}

/** The machines that are awake on this host. One that sleeps has nothing here. */
export class Residents {
  private readonly awake = new Map<string, Awake>();
  private readonly machines: Wakefulness;
  private readonly members: Wakefulness;
  private latestTerm = 0;
  private turns = 0;
  private closed = false;

  constructor(
    private readonly bus: Bus,
    private readonly host: string,
    private readonly registry: Registry,
    sender: Sender,
  ) {
    const announce = (type: string) => (address: Address) =>
      sender.mention({ address }, announcement({ type, member: nameOf(address) }));
    this.machines = new Wakefulness(bus.clock, { onSleep: (key) => this.evict(key) });
    this.members = new Wakefulness(bus.clock, { onWake: announce('member.woke'), onSleep: announce('member.slept') });
  }

  get addresses(): Address[] {
    return this.members.names;
  }

  /** Undefined for an order that a later one has overtaken. One that comes again gets the same answer. */
  async take(order: Order): Promise<Result | undefined> {
    const { identity, machine, term, n } = order;
    const key = keyOf(identity);
    let awake = this.awake.get(key);
    if (!awake) {
      const definition = await this.registry.define(machine, identity).catch(haltedBy);
      if ('halted' in definition) return definition;
      const { subjects, clock } = this.bus;
      const onChange = (): void => void this.askForTurn(identity).catch((error: unknown) => this.bus.fail(error));
      awake = this.awake.get(key) ?? { resident: new Resident({ definition, team: subjects.team, clock, onChange }) };
    }
    const { last } = awake;
    if (this.closed || term < this.latestTerm) return undefined;
    if (last?.order.term === term && last.order.n >= n) return last.order.n === n ? last.result : undefined;
    this.latestTerm = term;
    this.awake.set(key, awake);

    const holds = [this.machines.hold(key), this.members.hold(identity.address)];
    const release = (): void => holds.forEach((each) => void each());
    const result = awake.resident.take(order, { host: this.host, n: ++this.turns });
    awake.last = { order: { term, n }, result };
    awake.release?.();
    awake.release = 'busy' in result && result.busy ? release : void release();
    return result;
  }

  /** Counts a member as awake until the returned function is called. */
  hold(address: Address): () => void {
    return this.members.hold(address);
  }

  /** Puts all to sleep that have nothing to do, without waiting to see whether more mail comes. */
  rest(): void {
    this.machines.rest();
    this.members.rest();
  }

  close(): void {
    this.closed = true;
    this.machines.close();
    this.members.close();
  }

  /** If the router gives the turn to another host, the machine has moved there, and what is left here must stop. */
  private async askForTurn(identity: Identity): Promise<void> {
    // The change is under way, and so may be the turn that set it off.
    await undefined;
    const awake = this.awake.get(keyOf(identity));
    const last = awake?.last;
    const isUntaken = (): boolean => !this.closed && awake?.last === last;
    while (isUntaken() && !(await askRouterOnce(this.bus, { changed: identity })));
    if (!awake || !isUntaken()) return;
    awake.resident.discard();
    awake.release?.();
    awake.release = undefined;
  }

  private evict(key: string): void {
    this.awake.get(key)?.resident.discard();
    this.awake.delete(key);
  }
}
