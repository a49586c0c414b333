import { z } from 'zod';
import { awakeAddresses } from '../../actors/awake.js';
import { memberAddress } from '../../bus/subjects.js';
import type { Tail } from '../../bus/tail.js';
import { UnclaimedJobs } from '../../cluster/unclaimed.js';
import { RUNS_JOURNAL } from '../../machines/events.js';
import type { Session } from '../../session/session.js';
import { followActivity } from '../../store/activity.js';
import { findRun, latestRun, readRun, runIn } from '../../store/journal.js';
import { followLog, followMail } from '../../store/listen.js';
import { followQuestions } from '../../store/questions.js';
import { RunFollower } from '../../store/run-follower.js';
import { followSetAside } from '../../store/set-aside.js';
import type { RunView } from '../../views/run-view.js';
import { createTeamStore, type TeamStore } from '../../views/team-store.js';
import { followHistory } from './history.js';

const RECENT_MAIL = 200;

const memberEventSchema = z.object({
  type: z.enum(['member.joined', 'member.woke', 'member.slept']),
  body: z.object({ member: z.string(), domain: z.string().optional().catch(undefined) }),
});

/** Feeds the team's store: with the runs that are followed, and after `watchAll` with the members and mail too. */
export class Watcher {
  readonly store: TeamStore = createTeamStore();
  private readonly followers = new Map<string, RunFollower>();
  private readonly histories = new Map<string, Promise<void>>();
  private readonly tails: Tail[] = [];
  private readonly unclaimed = new UnclaimedJobs();
  private watching: Promise<void> | undefined;

  constructor(private readonly session: Session) {}

  follow(run: string): RunFollower {
    const known = this.followers.get(run);
    if (known) return known;
    const follower = new RunFollower(this.session.bus, run);
    follower.on('view', (view) => {
      this.store.trigger.runChanged({ run: this.unclaimed.shownIn(view) });
      void this.session.sharedFiles?.showBranch(view);
    });
    this.followers.set(run, follower);
    return follower;
  }

  /** Lets go of a run that has ended, unless the whole team is being watched. Its last view stays in the store. */
  release(run: string): void {
    const follower = this.followers.get(run);
    if (this.watching || !follower || follower.isAwaited || follower.listenerCount('view') > 1) return;
    follower.stop();
    this.followers.delete(run);
  }

  /** Resolves once the store holds the members, the recent mail and the latest run. Later runs are followed as they start. */
  watchAll(): Promise<void> {
    this.watching ??= Promise.all([
      this.keep(this.unclaimed.follow(this.session.bus, (run) => this.followers.get(run)?.refresh())),
      this.watchRuns().then(() => this.watchActivity()),
      this.watchMembers(),
      this.watchMail(),
    ]).then(() => {});
    return this.watching;
  }

  /** A run as it stands. One that is not followed is read, and stays unfollowed. */
  async view(typed?: string): Promise<RunView> {
    const { bus } = this.session;
    const run = await findRun(bus, typed);
    return (await this.followers.get(run)?.current()) ?? readRun(bus, run);
  }

  /** Resolves once the store holds a run's history so far. */
  watchHistory(run: string): Promise<void> {
    const start = async (): Promise<void> => {
      const view = await this.view(run);
      await this.keep(
        await followHistory(this.session.bus, view, (moments) => this.store.trigger.historyGrew({ run, moments })),
      );
    };
    const watching = this.histories.get(run) ?? start();
    this.histories.set(run, watching);
    return watching;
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
    await this.keep(followLog(bus, 'journal', { filter, from }, (event) => follow(runIn(event))));
    await Promise.all([...this.followers.values()].map((follower) => follower.current()));
  }

  private watchActivity(): Promise<void> {
    const isBusy = (): boolean => {
      const { runs, members } = this.store.getSnapshot().context;
      const isLive = ({ state, goal }: RunView): boolean => state === 'running' || goal?.state === 'planning';
      return runs.some(isLive) || members.some(({ status }) => status === 'awake');
    };
    const { trigger } = this.store;
    return this.keep(followActivity(this.session.bus, isBusy, (activity) => trigger.activityChanged({ activity })));
  }

  private async watchMembers(): Promise<void> {
    const { bus, roster } = this.session;
    const from = (await bus.end('events')) + 1;
    const [entries, awake] = await Promise.all([roster.list(), awakeAddresses(bus)]);
    const known = new Set(entries.map(({ name }) => name));
    const members = entries.map(({ name, domain }) => ({
      name,
      domain,
      status: awake.has(memberAddress(name)) ? ('awake' as const) : ('asleep' as const),
    }));
    this.store.trigger.membersChanged({ members });

    await this.keep(
      followLog(bus, 'events', { filter: bus.subjects.event('member.*'), from }, (envelope) => {
        const event = memberEventSchema.safeParse(envelope).data;
        if (event?.type === 'member.joined') known.add(event.body.member);
        if (!event || !known.has(event.body.member)) return;
        const { member: name, domain } = event.body;
        const status = event.type === 'member.woke' ? 'awake' : 'asleep';
        this.store.trigger.membersChanged({
          members: [event.type === 'member.joined' ? { name, domain } : { name, status }],
        });
      }),
    );
  }

  private async watchMail(): Promise<void> {
    const { bus } = this.session;
    const { trigger } = this.store;
    const from = Math.max(1, (await bus.end('mail')) - RECENT_MAIL + 1);
    const tails = [
      followMail(bus, { from }, (envelope) => trigger.mailCame({ mail: [envelope] })),
      followSetAside(bus, (mail) => trigger.mailSetAside({ mail })),
      followLog(bus, 'events', { filter: bus.subjects.event('reply') }, (reply) => trigger.replyCame({ reply })),
      followQuestions(bus, (questions) => trigger.questionsChanged({ questions })),
    ];
    await Promise.all(tails.map((tail) => this.keep(tail)));
  }

  private keep(tail: Tail): Promise<void> {
    this.tails.push(tail);
    return tail.caughtUp;
  }
}
