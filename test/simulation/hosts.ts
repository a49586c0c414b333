// The team's hosts, and whoever starts another when one has gone.
import { Host } from '../../src/actors/host.js';
import { upgradeTeam } from '../../src/session/upgrade.js';
import { Plans } from '../../src/store/plans.js';
import { Roster } from '../../src/store/roster.js';
import { Program } from './program.js';
import { type Release, registryOf } from './releases.js';
import type { Run } from './run.js';
import { handlersOf } from './work.js';
import type { World } from './world.js';

// As a team's `close` has it.
const CLOSING_PATIENCE_MS = 7000;

export class Hosts {
  release: Release = 'first';
  onRequest?: (host: Program, what: string) => void;
  /** Those that are meant to stay. */
  readonly present = new Map<Program, Promise<Host>>();
  private readonly all: Program[] = [];

  constructor(
    private readonly world: World,
    private readonly runs: Run[],
  ) {}

  start() {
    const { dice, recipe } = this.world;
    const program = new Program(this.world, `host${this.all.length + 1}`, dice.between(0, recipe.skewMs));
    program.onRequest = (what) => this.onRequest?.(program, what);
    this.world.say(`${program.name} starts, with the ${this.release} release`);
    // It is listed first, as a fault may strike at its first request.
    const host = Promise.resolve().then(() => this.boot(program));
    host.catch(program.fail);
    this.all.push(program);
    this.present.set(program, host);
  }

  crash(program: Program) {
    this.world.met('crash', program.name);
    program.kill();
    this.replace(program);
  }

  leave(program: Program, host = this.present.get(program)) {
    this.world.met('clean leave', program.name);
    program.after(CLOSING_PATIENCE_MS, () => program.kill());
    host.then((started) => started.close()).then(() => program.kill(), program.fail);
    this.replace(program);
  }

  /** Another takes its place if it is gone for long. It then leaves soon after it is back. */
  async freeze(program: Program, end: Promise<unknown>, isLong: boolean) {
    const host = this.present.get(program);
    this.world.met(isLong ? 'long freeze' : 'short freeze', program.name);
    program.freeze();
    if (isLong) this.replace(program);
    await end;
    this.world.say(`${program.name} thaws`);
    program.thaw();
    if (!isLong || !host) return;
    await this.world.time.sleep(this.world.dice.between(0, 3000));
    this.leave(program, host);
  }

  /** The frozen too. `meanwhile` finds no host. */
  restartAll(meanwhile: () => void, afterMs?: number) {
    for (const program of this.all) Object.assign(program, { isCutOff: true }).kill();
    meanwhile();
    for (const program of [...this.present.keys()]) this.replace(program, afterMs);
  }

  private replace(program: Program, afterMs = this.world.dice.pick([0, 100, 2000])) {
    if (this.present.delete(program)) this.world.time.after(afterMs, () => this.start());
  }

  private async boot(program: Program) {
    const { bus, sender } = program;
    const { world, release } = this;
    const serving = world.dice.chance(0.7);
    // A dead host of the older format is taken for a live one if the answer is lost. Its person then tries again.
    const upgrade = () =>
      upgradeTeam(bus).catch((error) => (error.code === 'older-host' ? upgrade() : Promise.reject(error)));
    await upgrade();
    const stores = { bus, roster: new Roster(bus.store), plans: new Plans(bus.blobs) };
    const registry = registryOf(world, program, stores, release);
    const handlers = handlersOf(world, program, stores, this.runs);
    const work = { handlers, slots: world.dice.pick([1, 2, Infinity]), offers: () => true };
    const host = await Host.start({ bus, sender, registry, work, serving });
    for (const { plan } of this.runs) await host.jobs.drive(plan.run);
    return host;
  }
}
