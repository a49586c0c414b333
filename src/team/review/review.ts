// A person's review of a run. Comments are stored first, and given to their owners as soon as the run can take them.
import { randomUUID } from 'node:crypto';
import { liveHosts } from '../../actors/peers.js';
import { nameSome } from '../../common/caps.js';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { Recent } from '../../common/recent.js';
import { authorsOf } from '../../jobs/planning/feedback-tasks.js';
import { isOpen } from '../../machines/steering/standing.js';
import { USER } from '../../machines/step.js';
import { runSpan } from '../../session/changes.js';
import { type Remark, storeRemarks } from '../../store/remarks.js';
import { changeRound, type ReviewRound, readReview } from '../../store/review.js';
import type { RunReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { type Place, type Thread, whyClosed } from '../../views/threads.js';
import type { Hosting } from '../hosting.js';
import { runStatus } from '../reading.js';
import { deliveryOf } from '../runs/delivery.js';
import { currentView } from '../runs/drive.js';
import { checkedRemarks, dropFeedback, giveFeedback, isOvertaken } from '../runs/feedback.js';
import { goOn, type SteerOptions } from '../runs/steer.js';
import { type ChangedFile, ChangeReader } from '../watching/change-reader.js';
import { Threads } from './threads.js';

export interface NewComment extends Place {
  /** A comment that the run has had under this id is not given again. */
  id?: string;
  text: string;
  /** The thread that it goes on with, in place of a place. */
  thread?: string;
  /** The head whose lines it names, if that is earlier than its round's. */
  head?: string;
}

export interface ReviewedFile extends ChangedFile {
  /** Who gets a comment on it. */
  owner?: string;
  /** The ids of the tasks that changed it. */
  tasks: string[];
}

export interface RunReview {
  head: string | null;
  files: ReviewedFile[];
  threads: Thread[];
  /** Why it takes no comments, if it does not. */
  closed?: string;
  isApplied: boolean;
}

const LONGEST_COMMENT = 20_000;

export class Review {
  private readonly changes: ChangeReader;
  private readonly threads: Threads;
  private readonly lists = new Recent<ReviewedFile[]>(4);
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(private readonly hosting: Hosting) {
    this.changes = new ChangeReader(hosting.session);
    this.threads = new Threads(hosting.session, this.changes);
  }

  async read(run: string): Promise<RunReview> {
    const view = await this.hosting.watcher.view(run);
    const [files, threads] = await Promise.all([this.filesOf(view), this.threads.of(view)]);
    const delivery = view.state === 'accepted' ? await deliveryOf(this.hosting.session, view) : undefined;
    return { head: view.head, files, threads, closed: whyClosed(view), isApplied: delivery?.isApplied === true };
  }

  /** A number that grows with each comment that is stored. */
  async revision(run: string): Promise<number> {
    return (await readReview(this.hosting.session.bus, (await this.hosting.watcher.view(run)).run)).changes;
  }

  /** Resolves once the comments are stored, and at work if the run is accepted. `head` is the one that was read. */
  async comment(
    typed: string | undefined,
    comments: readonly NewComment[],
    { head, round = randomUUID() }: { head?: string; round?: string } = {},
  ): Promise<{ run: string; round: string }> {
    const { run } = await this.hosting.watcher.view(typed);
    await this.inTurn(run, async () =>
      this.store(await this.hosting.watcher.view(run), `own-${round}`, comments, head),
    );
    await this.takeUp(run);
    return { run, round: `own-${round}` };
  }

  /** The run's report, once it has dealt with a round. A run that has not taken the round is left as it is. */
  async follow(run: string, key: string, options: SteerOptions): Promise<RunReport> {
    const { rounds } = await readReview(this.hosting.session.bus, run);
    const state = rounds.find((round) => round.key === key)?.state;
    if (state === 'kept' || state === 'withdrawn') return runStatus(this.hosting.session, run);
    return goOn(this.hosting, await currentView(this.hosting, run), [], options);
  }

  /** Gives an accepted run the oldest round that was kept for it. */
  takeUp(run: string): Promise<void> {
    return this.inTurn(run, async () => {
      const { rounds } = await readReview(this.hosting.session.bus, run);
      for (const { key, state } of rounds) {
        if (state !== 'kept') continue;
        const view = await currentView(this.hosting, run);
        if (view.state !== 'accepted' || (view.goal && isOpen(view.goal))) return;
        const round = await this.claim(run, key);
        if (!round || (await this.give(view, round))) return;
      }
    });
  }

  /** Gives up those of a round's comments that have no answer. Their words stay. */
  async drop(typed: string | undefined, key: string): Promise<void> {
    const { run, plan } = await this.hosting.watcher.view(typed);
    const { session, runtime } = this.hosting;
    await this.inTurn(run, async () => {
      const round = (await readReview(session.bus, run)).rounds.find((each) => each.key === key);
      if (!round) throw new TroupeError('bad-argument', `The run ${run} has no such round of comments.`);
      const isGiven = (await runtime.plans.get(plan)).tasks.some(({ feedback }) => feedback?.round === key);
      if (isGiven || round.state !== 'kept') return dropFeedback(this.hosting, run, key);
      if (!(await this.claim(run, key)))
        throw new TroupeError('busy', 'Those comments have just gone to their owners. Look again.');
      await changeRound(session.bus, run, key, (now) => now && { ...now, state: 'withdrawn', giver: undefined });
    });
  }

  private filesOf(view: RunView): Promise<ReviewedFile[]> {
    const { runtime } = this.hosting;
    return this.lists.get(`${view.plan} ${view.head} ${view.tasks.filter(({ commit }) => commit).length}`, async () => {
      const [span] = view.head ? await runSpan(await this.changes.repository(), view) : [];
      if (!span) return [];
      const authors = await authorsOf(runtime, await runtime.plans.get(view.plan), span.to);
      return (await this.changes.between(span.from, span.to)).map((file) => ({ ...file, ...authors(file) }));
    });
  }

  private async store(view: RunView, key: string, comments: readonly NewComment[], read?: string): Promise<void> {
    const { bus } = this.hosting.session;
    const threads = await this.threads.of(view);
    const known = new Set(threads.flatMap((thread) => thread.comments.map(({ id }) => id)));
    const fresh = comments.filter(({ id }) => id === undefined || !known.has(id));
    if (fresh.length === 0) return;
    const closed = whyClosed(view);
    if (closed || !view.head) throw new TroupeError('bad-argument', closed ?? '');
    const head = read ?? view.head;
    const moved = (await this.threads.places.changedSince(head, view.head)).filter((path) =>
      fresh.some((comment) => comment.path === path),
    );
    if (moved.length > 0)
      throw new TroupeError(
        'outdated',
        `${nameSome([...new Set(moved)])} has changed since you read it, so nothing was sent. Read it as it is now, and send again.`,
      );
    const remarks: Remark[] = [];
    for (const comment of fresh) remarks.push(await this.remarkOf(view, threads, { head, ...comment }));
    const blob = await storeRemarks(bus, view.run, await checkedRemarks(this.hosting, remarks));
    const round = { key, remarks: blob, at: new Date(bus.clock.now()).toISOString(), head, state: 'kept' as const };
    await changeRound(bus, view.run, key, (old) => (old ? undefined : round));
  }

  private async remarkOf(view: RunView, threads: Thread[], comment: NewComment & { head: string }): Promise<Remark> {
    const { id = randomUUID().slice(0, 8), text, head, path, side, line } = comment;
    if (!text.trim() || text.length > LONGEST_COMMENT)
      throw new TroupeError('bad-argument', `A comment takes from 1 to ${LONGEST_COMMENT} characters.`);
    const words = { id, kind: 'comment' as const, from: USER, text };
    if (comment.thread === undefined) {
      const hunk = await this.threads.places.hunkAt(view, head, comment);
      return { ...words, path, ...(path !== undefined && { [side === 'old' ? 'oldLine' : 'line']: line }), hunk, head };
    }
    const thread = threadNamed(threads, comment.thread);
    const { now, hunk } = thread;
    return { ...words, thread: thread.id, path: now.path, line: now.side === 'new' ? now.line : undefined, hunk };
  }

  /** So that two hosts do not give one round at once. A dead host's claim does not count. */
  private async claim(run: string, key: string): Promise<ReviewRound | undefined> {
    const { session, host } = this.hosting;
    const giver = host.peers.self.id;
    const alive = (await liveHosts(session.bus)).map(({ id }) => id);
    const round = await changeRound(session.bus, run, key, (now) =>
      now?.state === 'kept' && !alive.includes(now.giver ?? '') ? { ...now, giver } : undefined,
    );
    return round?.state === 'kept' && round.giver === giver ? round : undefined;
  }

  /** Resolves with whether the run took it. */
  private async give(view: RunView, round: ReviewRound): Promise<boolean> {
    let outcome: Partial<ReviewRound> = { state: 'given', problem: undefined };
    try {
      const closed = whyClosed(view);
      if (closed) throw new TroupeError('bad-argument', closed);
      const threads = await this.threads.of(view);
      const remarks = (await this.threads.remarks(round.remarks)).map((remark) => asItStands(remark, threads));
      await giveFeedback(this.hosting, view.run, round.key, remarks);
    } catch (error) {
      outcome = { problem: isOvertaken(error) || codeOf(error) === 'closed' ? undefined : messageOf(error) };
      if (outcome.problem)
        this.hosting.session.notify(`The comments are kept, but were not taken up. ${outcome.problem}`);
    }
    await changeRound(
      this.hosting.session.bus,
      view.run,
      round.key,
      (now) => now && { ...now, ...outcome, giver: undefined },
    );
    return outcome.state === 'given';
  }

  private inTurn<T>(run: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.turns.get(run) ?? Promise.resolve()).then(work, work);
    this.turns.set(run, turn);
    return turn;
  }
}

export function threadNamed(threads: readonly Thread[], id: string): Thread {
  const thread = threads.find((each) => each.id === id);
  if (thread) return thread;
  throw new TroupeError('bad-argument', `The run has no thread ${JSON.stringify(id)}. \`troupe comment\` lists them.`);
}

/** Its line may have moved while it was kept, and its thread may have had an answer. */
function asItStands(remark: Remark, threads: readonly Thread[]): Remark {
  const { now, comments } = threadNamed(threads, remark.thread ?? remark.id);
  const above = comments.slice(
    0,
    comments.findIndex(({ id }) => id === remark.id),
  );
  const earlier = above.flatMap(({ from, text, reply }) => [
    { from, text },
    ...(reply ? [{ from: 'you', text: reply }] : []),
  ]);
  return { ...remark, path: now.path, line: now.side === 'new' ? now.line : undefined, earlier };
}
