// What befalls the hosts and the store. Each fault resolves once it is healed.
import { RELAYS, SLOW_RELAY } from '../../chaos/workload.js';
import { askRouter } from '../../src/actors/ask-router.js';
import { wake } from '../../src/actors/mail.js';
import { MAIL_RETENTION_MS } from '../../src/actors/router/upkeep.js';
import { memberAddress } from '../../src/bus/subjects.js';
import { ADMISSION, QUEUE } from '../../src/machines/plan.js';
import type { Hosts } from './hosts.js';
import type { Program } from './program.js';
import { AIMS } from './recipe.js';
import type { Run } from './run.js';
import { ARCHIVE, HOT, subjects } from './server.js';
import type { World } from './world.js';

const lineOf = ({ subject, text }) => `${subject} ${text}`;

export class Faults {
  /** Hosts that stay frozen until all else is over. */
  private readonly late: (() => void)[] = [];
  private readonly freezes: Promise<unknown>[] = [];
  private armed: { aim: RegExp; skip: number }[] = [];

  constructor(
    private readonly world: World,
    private readonly hosts: Hosts,
    private readonly user: Program,
    private readonly runs: Run[],
  ) {
    hosts.onRequest = (host, what) => {
      const due = world.isStormy && this.armed.find((each) => each.aim.test(what) && each.skip-- === 0);
      if (!due) return;
      this.armed = this.armed.filter((each) => each !== due);
      world.say(`${host.name} is struck at: ${what}`);
      this.strike(host, what);
    };
  }

  async storm() {
    const { dice, recipe, time } = this.world;
    for (let left = recipe.strikes; left > 0; left--)
      time.after(dice.random() ** 2 * recipe.stormMs, () =>
        this.armed.push({ aim: AIMS[dice.pick(recipe.aims)], skip: dice.pick([0, 0, 1, 2, 4]) }),
      );
    await Promise.all([
      time.sleep(recipe.stormMs),
      recipe.pause && this.pause(),
      recipe.change && this.upgrade(),
      (async () => {
        if (recipe.damage) await this.damage();
        if (recipe.olderFormat) await this.olderFormat();
      })(),
    ]);
  }

  /** Resolves once the hosts that were still frozen have come back and left again. */
  async thawAll() {
    if (this.late.length > 0) this.world.met('host back after the end');
    for (const thaw of this.late.splice(0)) thaw();
    await Promise.all(this.freezes);
  }

  /** The mail stream is put back from a backup that lacks the first relay's last mail, and some before that. */
  rewind() {
    this.world.met('older mail stream');
    const { server } = this.world;
    const { seq = server.mail.end() } = server.mail.newest(subjects.inbox(memberAddress(RELAYS[0]))) ?? {};
    this.hosts.restartAll(() => server.mail.loseLast(server.mail.end() - seq + 5));
  }

  /** No host runs until all the mail is old enough to be dropped. */
  async monthAway() {
    this.world.met('month away');
    this.world.deadline += MAIL_RETENTION_MS + 1000;
    this.hosts.restartAll(() => {}, MAIL_RETENTION_MS + 1000);
    await this.world.time.sleep(MAIL_RETENTION_MS + 1000);
  }

  private strike(host: Program, what: string) {
    const { hosts } = this;
    const { dice, recipe, time } = this.world;
    const freeze = (end, isLong) => this.freezes.push(hosts.freeze(host, end, isLong));
    const ways = {
      crash: () => hosts.crash(host),
      // It goes on for a while with one kind of request unanswered, and must not act as if that had been.
      starve: () => {
        host.unanswered = what;
        time.after(dice.between(300, 3000), () => hosts.crash(host));
      },
      leave: () => hosts.present.has(host) && hosts.leave(host),
      pause: () => freeze(time.sleep(dice.between(100, 5000)), false),
      freeze: () => freeze(time.sleep(dice.between(8000, 18_000)), true),
      outlast: () => freeze(new Promise<void>((resolve) => this.late.push(resolve)), true),
    };
    ways[dice.pick(recipe.ways)]();
  }

  private async pause() {
    const { dice, recipe, time } = this.world;
    const members = recipe.members ? [...RELAYS, 'ledger', 'clock'].map(memberAddress) : [];
    const owners = this.runs.flatMap(({ plan }) => ['leader', ADMISSION, QUEUE, plan.assignment(0).address]);
    const address = dice.pick([...members, ...owners]);
    await this.world.sometime();
    this.world.met('pause', address);
    await askRouter(this.user.bus, { address, stopped: true });
    await time.sleep(dice.between(0, 4000));
    await askRouter(this.user.bus, { address, stopped: false });
  }

  private async upgrade() {
    const { world, hosts, runs } = this;
    const { dice, recipe, server, time } = world;
    const replaceAll = async (release) => {
      hosts.release = release;
      for (const host of [...hosts.present.keys()]) {
        if (hosts.present.has(host)) dice.chance(0.5) ? hosts.leave(host) : hosts.crash(host);
        await time.sleep(dice.pick([0, 0, 500]));
      }
    };
    const awaitsApproval = () => runs.find(({ view }) => view?.tasks.some(({ waitsFor }) => waitsFor === 'approval'));
    const changed = recipe.change === 'invocation' ? 'working' : 'waiting';
    const isInChangedState = () =>
      world.commits.records.get(`actor.member.${SLOW_RELAY}`)?.includes(`"value":"${changed}"`);
    if (recipe.change === 'approving') await world.until(awaitsApproval, recipe.stormMs);
    else if (recipe.change !== 'receipt')
      await (dice.chance(0.8) ? world.until(isInChangedState, recipe.stormMs) : world.sometime());
    await replaceAll('unfit');
    if (recipe.strikes > 2) this.armed.push({ aim: AIMS.halt, skip: dice.pick([0, 1, 1, 2]) });
    const approved = recipe.change === 'approving' && awaitsApproval();
    if (approved) time.after(500, () => approved.person.oblige());
    if (await world.until(() => server.records('halt.>').size > 0, 6000))
      world.met(`halt at a changed ${recipe.change}`);
    await time.sleep(dice.between(0, 1000));
    await replaceAll('migrating');
  }

  /** One record is overwritten, and put back from a backup. Nobody puts the lease back. */
  private async damage() {
    const { dice, server, time } = this.world;
    await this.world.sometime();
    // A record that is still in the log mends the damage.
    if (dice.chance(0.7)) await this.world.until(() => this.world.commits.isSettled, 8000);
    const [key, text] = dice.pick([...server.records('actor.>'), ...server.records('router')]) ?? [];
    if (!key) return;
    this.world.met('damaged record', key);
    const damaged = '{"format":2}';
    server.write(HOT + key, damaged);
    // A router reads a record only once, so it takes another to meet the damage.
    if (key !== 'router' && dice.chance(0.8)) {
      for (const host of [...this.hosts.present.keys()]) this.hosts.crash(host);
      await wake(this.user.bus, [JSON.parse(text).identity]);
      await time.sleep(2000);
    }
    await time.sleep(dice.between(500, 4000));
    if (key !== 'router' && server.records(key).get(key) === damaged) server.write(HOT + key, text);
    await askRouter(this.user.bus, { unpark: true });
  }

  /** All hosts die, and the store is made to look as if format 1 had written it. The next host upgrades it. */
  private async olderFormat() {
    const { dice, server, commits } = this.world;
    await this.world.sometime();
    this.world.met('older format');
    const restamp = (key: string, text: string) => {
      const { turn, version, stamp, cursorTime, finished, formats, saves, readUntil, ...old } = JSON.parse(text);
      delete old.memory?.declared;
      server.write(HOT + key, JSON.stringify({ ...old, format: 1 }));
    };
    this.hosts.restartAll(() => {
      const records = server.records('>');
      for (const { subject, text } of server.archive.read(`${ARCHIVE}>`)) {
        const key = subject.slice(ARCHIVE.length);
        const turnOf = (stored = '{}') => JSON.parse(stored).turn ?? -1;
        if (/^(actor|seen)\./.test(key) && text && turnOf(text) >= turnOf(records.get(key))) records.set(key, text);
      }
      for (const [key, text] of [...commits.records, ...commits.jobs]) records.set(key, text);
      const published = new Set(
        [server.mail, server.events, server.journal].flatMap((log) => log.messages.map(lineOf)),
      );
      for (const [subject, text] of commits.messages)
        if (!published.has(lineOf({ subject, text }))) server.publish(subject, text);
      for (const { envelope } of [...commits.waiting.values()].map((text) => JSON.parse(text)))
        server.publish(subjects.inbox(envelope.to), JSON.stringify(envelope));
      commits.forget();
      server.archive.purge(Infinity);
      server.state.purge(Infinity, `${HOT}format`);
      records.delete('format');
      for (const [key, text] of records) restamp(key, text);
      // No stale read goes back to before the older release ran.
      server.forgetBeforeNow();
    });
    this.armed.push({ aim: AIMS.any, skip: dice.between(0, 25) });
  }
}
