import type { Address } from '../bus/subjects.js';
import { nameOf } from '../bus/subjects.js';
import { announcement } from './effects.js';
import { type Identity, keyOf } from './identity.js';
import type { Mail } from './mail.js';
import { type HostServices, Resident, type TurnResult } from './resident.js';
import { Wakefulness } from './wakefulness.js';

/** The machines that are awake on this host. One that sleeps has nothing here. */
export class Residents {
  private readonly awake = new Map<string, Resident>();
  private readonly machines: Wakefulness;
  private readonly members: Wakefulness;
  private readonly turns = new Set<Promise<unknown>>();

  constructor(private readonly services: HostServices) {
    const announce = (type: string) => (address: Address) => {
      const event = announcement({ type, member: nameOf(address) });
      services.sender.perform({ address }, event).catch(() => {});
    };
    const { clock } = services.bus;
    this.machines = new Wakefulness(clock, { onSleep: (key) => this.evict(key) });
    this.members = new Wakefulness(clock, { onWake: announce('member.woke'), onSleep: announce('member.slept') });
  }

  get addresses(): Address[] {
    return this.members.names;
  }

  take(identity: Identity, mail: readonly Mail[]): Promise<TurnResult> {
    const key = keyOf(identity);
    const resident = this.awake.get(key) ?? this.admit(identity);
    this.awake.set(key, resident);
    return resident.take(mail);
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

  async close(): Promise<void> {
    await Promise.allSettled(this.turns);
    this.machines.close();
    this.members.close();
  }

  private admit(identity: Identity): Resident {
    let releaseLast: (() => void) | undefined;
    const resident: Resident = new Resident(identity, this.services, (turn) => {
      const holds = [this.machines.hold(keyOf(identity)), this.members.hold(identity.address)];
      const release = (): void => holds.forEach((each) => void each());
      const ended = (): void => {
        this.turns.delete(turn);
        releaseLast?.();
        releaseLast = resident.busy ? release : void release();
      };
      this.turns.add(turn);
      turn.then(ended, ended);
      return turn;
    });
    return resident;
  }

  private evict(key: string): void {
    this.awake.get(key)?.sleep();
    this.awake.delete(key);
  }
}
