import { awakeAddresses } from '../actors/awake.js';
import { readMail } from '../actors/mail.js';
import type { Envelope } from '../bus/envelope.js';
import { memberAddress } from '../bus/subjects.js';
import type { Tail } from '../bus/tail.js';
import { RUNS_JOURNAL } from '../machines/events.js';
import { createTeamStore, type TeamStore } from '../views/team-store.js';
import { envelopeIn, latestRun, runIn } from './records/journal.js';
import { Roster } from './records/roster.js';
import { RunFollower } from './records/run-follower.js';
import type { Session } from './session.js';

const RECENT_MAIL = 200;

/** Feeds the team's store: with the runs that are followed, and after `watchAll` with the members and mail too. */
export class Watcher {
  readonly store: TeamStore = createTeamStore();
  private readonly followers = new Map<string, RunFollower>();
  private readonly tails: Tail[] = [];
  private watching: Promise<void> | undefined;

  constructor(private readonly session: Session) {}

  follow(run: string): RunFollower {
    const known = this.followers.get(run);
    if (known) return known;
    const follower = new RunFollower(this.session.bus, run);
    follower.on('view', (view) => {
      this.store.trigger.runChanged({ run: view });
      void this.session.courier?.showBranch(view);
    });
    this.followers.set(run, follower);
    return follower;
  }

  /** Lets go of a run that has ended, unless the whole team is being watched. Its last view stays in the store. */
  release(run: string): void {
    const follower = this.followers.get(run);
    if (this.watching || !follower || follower.listenerCount('view') > 1) return;
    follower.stop();
    this.followers.delete(run);
  }

  /** Resolves once the store holds the members, the recent mail and the latest run. Later runs are followed as they start. */
  watchAll(): Promise<void> {
    this.watching ??= Promise.all([this.watchRuns(), this.watchMembers(), this.watchMail()]).then(() => {});
    return this.watching;
  }

  stop(): void {
    for (const each of [...this.followers.values(), ...this.tails]) each.stop();
  }

  private async watchRuns(): Promise<void> {
    const { bus } = this.session;
    const filter = bus.subjects.journal(RUNS_JOURNAL);
    const from = (await bus.end('journal')) + 1;
    const follow = (run: string | undefined): unknown => run !== undefined && this.follow(run);
    follow(await latestRun(bus));
    await this.keep(bus.tail('journal', { filter, from }, (entry) => follow(runIn(envelopeIn(entry)))));
    await Promise.all([...this.followers.values()].map((follower) => follower.current()));
  }

  private async watchMembers(): Promise<void> {
    const { bus } = this.session;
    const roster = new Roster(bus.store);
    const from = (await bus.end('events')) + 1;
    const [entries, awake] = await Promise.all([roster.list(), awakeAddresses(bus)]);
    const known = new Set(entries.map(({ name }) => name));
    const members = entries.map(({ name, domain }) => ({
      name,
      domain,
      status: awake.has(memberAddress(name)) ? ('awake' as const) : ('asleep' as const),
    }));
    this.store.trigger.membersChanged({ members });

    const note = ({ type, body }: Envelope): void => {
      const name = String(body.member);
      if (type === 'member.joined') known.add(name);
      if (!known.has(name)) return;
      const domain = typeof body.domain === 'string' ? body.domain : undefined;
      const change =
        type === 'member.joined'
          ? { domain }
          : { status: type === 'member.woke' ? ('awake' as const) : ('asleep' as const) };
      this.store.trigger.membersChanged({ members: [{ name, ...change }] });
    };
    await this.keep(
      bus.tail('events', { filter: bus.subjects.event('member.*'), from }, (entry) =>
        forEnvelope(envelopeIn(entry), note),
      ),
    );
  }

  private async watchMail(): Promise<void> {
    const { bus } = this.session;
    const from = Math.max(1, (await bus.end('mail')) - RECENT_MAIL + 1);
    await this.keep(
      bus.tail('mail', { from }, (entry) => {
        const mail = readMail(bus.subjects, entry);
        if ('envelope' in mail) this.store.trigger.mailCame({ mail: [mail.envelope] });
      }),
    );
  }

  private keep(tail: Tail): Promise<void> {
    this.tails.push(tail);
    return tail.caughtUp;
  }
}

function forEnvelope(envelope: Envelope | undefined, note: (envelope: Envelope) => void): void {
  if (envelope) note(envelope);
}
