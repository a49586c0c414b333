// Reads a run's comments as threads. Only their words are stored: how each stands follows from the run.
import { groupBy } from '../../common/group-by.js';
import { Recent } from '../../common/recent.js';
import type { Session } from '../../session/session.js';
import { Plans } from '../../store/plans.js';
import { type Remark, remarksIn } from '../../store/remarks.js';
import { type ReviewRound, readReview } from '../../store/review.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import { type Comment, type CommentState, type Place, standingOf, type Thread } from '../../views/threads.js';
import { type Reply, repliesIn, wasDropped } from '../runs/feedback.js';
import { ChangeReader } from '../watching/change-reader.js';
import { Places } from './places.js';

export class Threads {
  readonly places: Places;
  private readonly plans: Plans;
  private readonly blobs = new Recent<Remark[]>(200);

  constructor(
    private readonly session: Session,
    private readonly changes = new ChangeReader(session),
  ) {
    this.places = new Places(changes);
    this.plans = new Plans(session.bus.blobs);
  }

  remarks(blob: string): Promise<Remark[]> {
    return this.blobs.get(blob, () => remarksIn(this.session.bus, blob));
  }

  /** The oldest first. */
  async of(view: RunView): Promise<Thread[]> {
    const said = await this.comments(view);
    const threads: Thread[] = [];
    for (const [id, own] of groupBy(said, ({ remark }) => remark.thread ?? remark.id)) {
      const [first] = own;
      if (!first) continue;
      const { remark, round } = first;
      const { path, line, oldLine, hunk, head = round.head } = remark;
      const on: Place = { path, ...(line ? { side: 'new', line } : oldLine && { side: 'old', line: oldLine }) };
      // A forge's number may be that of an earlier commit.
      const text = round.state === undefined && line ? hunk?.trimEnd().split('\n').at(-1)?.slice(1) : undefined;
      // A commit that a force-push replaced may be gone, and the words are still to be read.
      const now = await this.places.follow(view, head, on, text).catch(() => ({ path }));
      threads.push({ id, on, hunk, now, comments: own.map(({ comment }) => comment) });
    }
    return threads;
  }

  private async comments(view: RunView): Promise<{ round: ReviewRound; remark: Remark; comment: Comment }[]> {
    const { session } = this;
    const { rounds } = await readReview(session.bus, view.run);
    if (rounds.length === 0) return [];
    const plan = await this.plans.get(view.plan);
    const replies = await repliesIn({ session, repository: this.changes.repository }, view, plan);
    const tasks = new Map<string, TaskView | undefined>();
    for (const { id, feedback } of plan.tasks)
      for (const remark of feedback ? await this.remarks(feedback.remarks) : [])
        tasks.set(
          `${feedback?.round} ${remark.id}`,
          view.tasks.find((task) => task.id === id),
        );

    const said = [];
    for (const round of rounds) {
      const isDropped = round.state === 'withdrawn' || (await wasDropped(session.bus, view.run, round.key));
      for (const remark of await this.remarks(round.remarks)) {
        const task = tasks.get(`${round.key} ${remark.id}`);
        // The escort has yet to give it, and may do so in another round.
        if (remark.kind !== 'comment' || (!task && !isDropped && !round.state)) continue;
        const reply = replies.get(round.key)?.find(({ id }) => id === remark.id);
        said.push({ round, remark, comment: commentOf(view, round, remark, { task, reply, isDropped }) });
      }
    }
    return said;
  }
}

function commentOf(
  view: RunView,
  round: ReviewRound,
  { id, from, text }: Remark,
  { task, reply, isDropped }: { task?: TaskView; reply?: Reply; isDropped: boolean },
): Comment {
  const state = task
    ? stateOf(task)
    : isDropped
      ? 'dropped'
      : round.problem
        ? 'failed'
        : round.state === 'kept'
          ? 'kept'
          : 'at-work';
  const isStalled = state === 'kept' && view.state === 'accepted';
  const isHeld = state === 'failed' || state === 'waiting';
  return {
    id,
    round: round.key,
    from,
    text,
    at: round.at,
    isFromPull: round.state === undefined,
    state,
    isStalled: isStalled || undefined,
    standing: isStalled ? 'not yet given to its owner' : standingOf(state, task?.owner),
    reason: isHeld ? (task ? task.reason : round.problem) : undefined,
    owner: task?.owner,
    task: task?.id,
    reply: reply?.text,
    hasChanged: reply && reply.commit !== undefined,
  };
}

function stateOf({ state }: TaskView): CommentState {
  if (state === 'accepted') return 'answered';
  if (state === 'failed' || state === 'cancelled' || state === 'blocked') return 'failed';
  return state === 'waiting' || state === 'pending' ? 'waiting' : 'at-work';
}
