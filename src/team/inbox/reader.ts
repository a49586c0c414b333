// Gathers what waits for a person over all of a team's runs. A run is read again only when its journal has grown.
import { liveHosts, type Presence } from '../../actors/peers.js';
import type { Tail } from '../../bus/tail.js';
import { codeOf } from '../../common/errors.js';
import { isLongPause } from '../../machines/limits/back-off.js';
import { describeHeld } from '../../machines/limits/protocol.js';
import { repositoryOf } from '../../session/repository.js';
import type { Session } from '../../session/session.js';
import { listRuns, readRun } from '../../store/journal.js';
import { Plans } from '../../store/plans.js';
import { followPutAway, type PutAway, placeOf, putAway } from '../../store/put-away.js';
import { followQuestions } from '../../store/questions.js';
import { type Need, ofLimit, ofQuestion } from '../../views/inbox.js';
import { type Inbox, type InboxItem, itemOf } from '../../views/inbox-list.js';
import type { RunView } from '../../views/run-view.js';
import { describeLimits, readLimits } from '../limits.js';
import { RunEntry } from './run-entry.js';

const READ_AT_ONCE = 8;
const MANY_RESULTS = 20;

export class InboxReader {
  /** Of every run, the oldest first. */
  readonly places = new Map<string, number>();
  /** Of those that are not put away. */
  private readonly entries = new Map<string, RunEntry>();
  private readonly away = new Map<string, PutAway | undefined>();
  private readonly changed = new Set<string>();
  private readonly plans: Plans;
  private readonly tails: Tail[];
  private questions: InboxItem[] = [];

  /** `onChange` is told of what `list` would now show otherwise. */
  constructor(
    private readonly session: Session,
    private readonly viewOf: (run: string) => Promise<RunView>,
    private readonly onChange: () => void = () => {},
  ) {
    const { bus } = session;
    this.plans = new Plans(bus.blobs);
    this.tails = [
      followPutAway(bus, (run, record) => {
        this.away.set(run, record);
        if (this.places.has(run)) this.note(run);
      }),
      followQuestions(bus, (open, askedAt) => {
        this.questions = open.map((each) => ({
          ...itemOf(ofQuestion(each, askedAt.get(each.id))),
          run: each.serves?.run,
        }));
        onChange();
      }),
    ];
  }

  async begin(): Promise<void> {
    const [runs] = await Promise.all([listRuns(this.session.bus), ...this.tails.map(({ caughtUp }) => caughtUp)]);
    for (const run of runs) this.note(run);
  }

  /** The run is new, or has changed. */
  note(run: string): void {
    if (!this.places.has(run)) this.places.set(run, 0);
    this.changed.add(run);
    this.onChange();
  }

  async list(): Promise<Inbox> {
    // Asked on both sides of the reading, so that a run whose host has just come or gone does not seem interrupted.
    const before = await this.hosts();
    await this.readChanged();
    const hosts = [...before, ...(await this.hosts())];
    const entries = [...this.places.keys()].flatMap((run) => this.entries.get(run) ?? []);
    const ordered = [
      ...entries.filter(({ hasEnded }) => !hasEnded),
      ...entries.filter(({ hasEnded }) => hasEnded).reverse(),
    ];
    const listed = (await Promise.all(ordered.map((entry) => entry.list(hosts, this.plans))))
      .map(({ run, items }) => ({ run, items: [...items, ...this.questions.filter((each) => each.run === run.run)] }))
      .filter(({ items }) => items.length > 0);
    const ofRuns = listed.flatMap(({ items }) => items);
    const others = this.questions.flatMap((each) =>
      this.entries.has(each.run ?? '') ? [] : { ...each, run: undefined },
    );
    return {
      items: [...(await this.limits(ofRuns)).map((need) => itemOf(need)), ...others, ...ofRuns],
      runs: listed.map(({ run }) => run),
      dismissed: [...this.places.keys()].filter((run) => this.recordOf(run)?.isDismissed),
    };
  }

  get resultsToCheck(): RunEntry[] {
    return [...this.entries.values()].filter(({ hasResultToCheck }) => hasResultToCheck);
  }

  /** Asks git which results have reached the person's branch, the newest first. That is slow, so `list` does not. */
  async checkResults(): Promise<void> {
    const open = this.resultsToCheck;
    if (open.length === 0) return;
    const head = await (await repositoryOf(this.session)).resolve('HEAD');
    for (const entry of open.sort((a, b) => b.place - a.place)) {
      this.session.bus.signal.throwIfAborted();
      if (!(await entry.checkResult(head))) continue;
      await this.settle(entry);
      this.onChange();
    }
  }

  stop(): void {
    for (const tail of this.tails) tail.stop();
  }

  private async readChanged(): Promise<void> {
    for (const left = [...this.changed]; left.length > 0; )
      await Promise.all(left.splice(0, READ_AT_ONCE).map((run) => this.read(run)));
  }

  private async read(run: string): Promise<void> {
    this.changed.delete(run);
    try {
      const place = await placeOf(this.session.bus, run);
      this.places.set(run, place);
      if (this.recordOf(run)) return void this.entries.delete(run);
      if (this.entries.get(run)?.place === place) return;
      const entry = new RunEntry(this.session, await this.viewOf(run), place);
      this.entries.set(run, entry);
      await this.settle(entry);
    } catch (error) {
      if (codeOf(error) === 'unknown-run') return;
      this.changed.add(run);
      throw error;
    }
  }

  private async settle({ isSettled, view, place }: RunEntry): Promise<void> {
    if (isSettled) await putAway(this.session.bus, view.run, { place, isDismissed: false });
  }

  private recordOf(run: string): PutAway | undefined {
    const record = this.away.get(run);
    return record?.place === this.places.get(run) ? record : undefined;
  }

  private async hosts(): Promise<Presence[]> {
    return [...this.entries.values()].some(({ status }) => status === 'running') ? liveHosts(this.session.bus) : [];
  }

  /** A short pause needs nobody, and a run that waits for a provider says so itself. */
  private async limits(ofRuns: readonly InboxItem[]): Promise<Need[]> {
    const { day, paused } = await readLimits(this.session);
    const now = this.session.bus.clock.now();
    const pauses = paused.filter(
      ({ agent, until }) =>
        (until === undefined || isLongPause(Date.parse(until) - now)) &&
        !ofRuns.some(({ cause, detail }) => cause === 'provider' && detail?.includes(`${agent} is paused`)),
    );
    return [
      ...(day?.isSpent ? [ofLimit(describeLimits({ day, paused: [] }).join(' '))] : []),
      ...pauses.map((pause) => ofLimit(describeHeld({ ...pause, waitsFor: 'provider' }), pause.agent)),
    ];
  }
}

/** The whole inbox as it stands, for a process that hosts nothing. */
export async function readInbox(session: Session): Promise<Inbox> {
  const reader = new InboxReader(session, (run) => readRun(session.bus, run));
  try {
    await reader.begin();
    await reader.list();
    const { length } = reader.resultsToCheck;
    if (length > MANY_RESULTS) session.notify(`Looking for the results of ${length} runs on your branch.`);
    await reader.checkResults();
    return await reader.list();
  } finally {
    reader.stop();
  }
}
