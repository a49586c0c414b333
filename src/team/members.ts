import { setTimeout as delay } from 'node:timers/promises';
import type { AnyEventObject } from 'xstate';
import { z } from 'zod';
import { awakeAddresses } from '../actors/awake.js';
import { WAKE, wake } from '../actors/mail.js';
import { readRecord } from '../actors/stored/read-record.js';
import { addressOf, memberAddress, nameOf } from '../bus/subjects.js';
import { parseArgument } from '../common/arguments.js';
import { messageOf, TroupeError } from '../common/errors.js';
import { didYouMean } from '../common/nearest.js';
import { plainJson } from '../common/plain-json.js';
import { requireGlob } from '../contract/paths/normalise.js';
import { onlyAsked } from '../contract/remote-members.js';
import { enrol, requireMember } from '../session/known-member.js';
import { BUILT_IN_MEMBER, OUTSIDE_MEMBER, type RosterEntry } from '../store/roster.js';
import type { Hosting } from './hosting.js';
import { adoptLimits } from './limits.js';

const memberOptionsSchema = z.strictObject({
  name: z.string().min(1),
  /** One of the team's `machines`. Without it the member is Troupe's own, which owns tasks and keeps notes. */
  machine: z.string().optional(),
  input: z.json().optional(),
  domain: z.string().optional(),
  paths: z.array(z.string()).optional(),
  agent: z.string().optional(),
});
export type MemberOptions = z.input<typeof memberOptionsSchema>;

const LOOK_EVERY_MS = 100;

const nameSchema = z.string();
const eventSchema = z.object({ type: z.string().min(1) });
const sendOptionsSchema = z.object({ id: z.string().min(1).optional(), thread: z.string().optional() });
type SendOptions = z.input<typeof sendOptionsSchema>;

export interface MemberSnapshot<Context = Record<string, unknown>> {
  status: 'awake' | 'asleep';
  value: unknown;
  context: Context;
}

/** Makes members and writes to them. */
export class Members {
  /** Members are never removed, so one that was found need not be looked for again. */
  private readonly found = new Map<string, Promise<RosterEntry>>();
  private adopting: Promise<void> | undefined;
  private posted: Promise<unknown> = Promise.resolve();

  constructor(private readonly hosting: Hosting) {}

  async spawn(options: MemberOptions): Promise<void> {
    const member = parseArgument('spawnMember', memberOptionsSchema, options);
    const { name, machine } = member;
    const { runtime, session, machines } = this.hosting;
    if (machine !== undefined && !machines.has(machine) && !(await runtime.roster.get(name))) {
      const advice = didYouMean(machine, machines.keys()) || ' Pass it to createTeam under `machines`.';
      throw new TroupeError('unknown-machine', `There is no machine named ${JSON.stringify(machine)}.${advice}`);
    }
    if ((await runtime.roster.get(name))?.isRemote)
      throw new TroupeError('bad-argument', `${onlyAsked(name)}. Change it in troupe.yaml, or choose another name.`);
    const entry = await enrol(session, { ...member, paths: member.paths?.map(requireGlob) });
    // Its entry actions and timers begin now, not with its first mail.
    if (entry.machine !== BUILT_IN_MEMBER && entry.machine !== OUTSIDE_MEMBER)
      await wake(session.bus, [{ address: memberAddress(name) }]);
  }

  /** Calls that are not awaited still arrive in the order made. Resolves as `Sender.send` does. */
  send(name: string, event: AnyEventObject | string, options: SendOptions = {}, needsPlace = true): Promise<number> {
    const message = typeof event === 'string' ? { type: 'message', text: event } : event;
    const checked = Promise.all([this.find(name).then((entry) => this.prepareFor(entry)), this.posted]).then(() => {
      const { type } = parseArgument('send', eventSchema, message);
      if (type === WAKE)
        throw new TroupeError('bad-argument', `The type "${WAKE}" is the runtime's own. Choose another.`);
      const plain = asPlain(message);
      const { id, thread } = parseArgument('send', sendOptionsSchema, options);
      return {
        stored: this.hosting.session.sender.send({ address: addressOf(name) }, plain, { id, thread, needsPlace }),
      };
    });
    this.posted = Promise.allSettled([this.posted, checked]).then(() => {});
    return checked.then(({ stored }) => stored);
  }

  async idle(): Promise<void> {
    await this.posted;
    await this.hosting.host.idle();
    await awakeAddresses(this.hosting.session.bus, true);
  }

  async drained(): Promise<void> {
    const { jobs } = this.hosting.host;
    const { bus } = this.hosting.session;
    for (;;) {
      const finished = jobs.finished().then(() => true);
      while (this.hasWork() && !(await Promise.race([finished, delay(LOOK_EVERY_MS, false, { ref: false })])));
      const end = await bus.end('mail');
      await this.idle();
      // A short job may begin and end meanwhile, and leave only its mail.
      if (!this.hasWork() && end === (await bus.end('mail'))) return;
    }
  }

  /** A slow remote agent holds up only a caller who wrote to it. The next host takes up its answer. */
  private hasWork(): boolean {
    const { host, runtime } = this.hosting;
    const left = [...runtime.slowRemotes].filter((address) => !this.found.has(nameOf(address)));
    if (!host.jobs.busy || left.length === 0) return host.jobs.busy;
    const { id, scopes } = host.peers.self;
    return [...host.jobs.board.open.values()].some(
      (job) =>
        (job.host === null ? scopes.includes(job.scope) : job.host === id) &&
        !(job.type === 'think' && left.includes(job.owner.address)),
    );
  }

  async snapshot(name: string): Promise<MemberSnapshot> {
    await this.find(name);
    const { session, host, machines } = this.hosting;
    const identity = { address: addressOf(name) };
    let record = await readRecord(session.bus, identity, true);
    // A state is migrated in its machine's next turn.
    if (!record || record.version < (machines.get(record.machine) ?? 0)) {
      await host.handled(await wake(session.bus, [identity]));
      await this.idle();
      record = await readRecord(session.bus, identity, true);
    }
    if (!record)
      throw new TroupeError(
        'not-started',
        `${name} has not started. No host has its machine, or the machine fails; \`troupe logs\` says which.`,
      );
    const { value, context } = record.memory.snapshot;
    const status = (await awakeAddresses(session.bus)).has(identity.address) ? 'awake' : 'asleep';
    return { status, value, context: z.record(z.string(), z.unknown()).catch({}).parse(context) };
  }

  async setStopped(name: string, stopped: boolean): Promise<void> {
    await this.find(name);
    await this.hosting.host.setStopped(addressOf(name), stopped);
  }

  /** A built-in member thinks about its mail, within the limits that troupe.yaml has by now. */
  private prepareFor(entry: RosterEntry | undefined): Promise<void> | undefined {
    if (entry?.machine !== BUILT_IN_MEMBER) return undefined;
    this.adopting ??= adoptLimits(this.hosting).finally(() => {
      this.adopting = undefined;
    });
    return this.adopting;
  }

  private async find(name: string): Promise<RosterEntry | undefined> {
    if (parseArgument('The name of a member', nameSchema, name) === 'leader') return undefined;
    const found =
      this.found.get(name) ??
      requireMember(this.hosting.session, name).then((entry) => {
        this.warnIfUnhosted(entry);
        return entry;
      });
    this.found.set(name, found);
    return found.catch((error: unknown) => {
      this.found.delete(name);
      throw error;
    });
  }

  private warnIfUnhosted({ name, machine }: RosterEntry): void {
    const { host, session } = this.hosting;
    if (machine === BUILT_IN_MEMBER || machine === OUTSIDE_MEMBER) return;
    if (host.peers.all.some(({ machines }) => machines.includes(machine))) return;
    session.notify(
      `No running program has ${name}'s machine, ${JSON.stringify(machine)}. Its mail waits until one that passes it to createTeam starts.`,
    );
  }
}

function asPlain(event: AnyEventObject): AnyEventObject {
  try {
    return JSON.parse(plainJson(event, `the "${event.type}" message`));
  } catch (error) {
    throw new TroupeError('bad-argument', `Nothing was sent: ${messageOf(error)}.`);
  }
}
