// What callers may do with the team. Each act is stored before it is done, and is safe to repeat.
import { messageOf, TroupeError } from '../common/errors.js';
import { digest } from '../common/slug.js';
import { runJournal } from '../machines/events.js';
import { checkedWords } from '../machines/goal/words.js';
import { goalRequests } from '../store/machine-state.js';
import { liveRuns } from '../store/runs.js';
import { settledView } from '../team/forge/matters.js';
import type { Hosting } from '../team/hosting.js';
import { withoutKnownKeys } from '../team/runs/attach.js';
import { drive } from '../team/runs/drive.js';
import { pursueGoal } from '../team/runs/goal.js';
import { newRunId } from '../team/runs/start.js';
import { steer } from '../team/runs/steer.js';
import { type Call, Calls, hasSaid } from './calls.js';
import { requireServed } from './card.js';
import { followQuestion, putQuestion } from './question.js';
import { followRun } from './run.js';
import type { Source, Standing } from './task.js';
import { callersWait, requestFor } from './waits.js';

export interface Words {
  messageId: string;
  text: string;
  contextId?: string;
  member?: string;
  waitId?: string;
  chain?: Call['chain'];
}

const WHO = 'An A2A caller';

export class Tasks {
  readonly calls: Calls;
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(private readonly hosting: Hosting) {
    this.calls = new Calls(hosting.session.bus.archive);
  }

  /** Goes on with what callers began before a restart, and with no other run. */
  async takeUp(): Promise<void> {
    const { hosting } = this;
    const { bus, notify } = hosting.session;
    const live = new Set((await liveRuns(bus)).map(({ run }) => run));
    for (const { id, isHandedOver } of await this.calls.list()) {
      if (isHandedOver && !live.has(id)) continue;
      await this.inTurn(id, async () => {
        const call = await this.calls.get(id);
        if (call) await (call.isHandedOver ? drive(hosting, id, { wait: false }) : this.handOver(call));
      }).catch((error: unknown) => {
        if (!bus.signal.aborted) notify(`warning: A caller's task ${id} cannot go on. ${messageOf(error)}`);
      });
    }
  }

  /** Starts a goal or a question. A message that was sent before gives the call that it gave then. */
  async begin({ messageId, text: sent, contextId, member, chain }: Words): Promise<Call> {
    const { hosting, calls } = this;
    if (member !== undefined) await requireServed(hosting.session, member);
    const key = digest(JSON.stringify([messageId, member]), 32);
    const id = member === undefined ? await calls.runFor(key, () => newRunId(hosting)) : `question-${key}`;
    const first = { messageId, text: await withoutKnownKeys(hosting, sent) };
    const at = new Date().toISOString();
    return this.inTurn(id, async () => {
      const call = await calls.add({
        id,
        contextId: contextId ?? id,
        member,
        chain,
        at,
        first,
        isHandedOver: false,
        later: [],
      });
      return call.isHandedOver ? call : this.handOver(call);
    });
  }

  /** Gives a caller's words to the wait that it was shown, and to no later one. */
  reply(stale: Call, { messageId, text: sent, waitId: named }: Words): Promise<Call> {
    const { hosting, calls } = this;
    return this.inTurn(stale.id, async () => {
      const call = (await calls.get(stale.id)) ?? stale;
      const before = [call.first, ...call.later].find((said) => said.messageId === messageId);
      const waitId = before ? before.waitId : (named ?? call.shown);
      const view = call.member === undefined ? await settledView(hosting, call.id) : undefined;
      const wait = view && callersWait(view);
      if (!wait || wait.waitId !== waitId) {
        if (before) return call;
        throw wait ? unseen() : new TroupeError('not-waiting', 'The task waits for nothing that a caller may give.');
      }
      const text = checkedWords('reply', await withoutKnownKeys(hosting, sent));
      const request = requestFor(wait, text);
      const isForPlanner = request.verb === 'answer' && !wait.task;
      const requests = isForPlanner && view.goal ? await goalRequests(hosting.session, view.goal.plan) : [];
      // The planner would take out at a caller's word what a person has put in, such as a manual check.
      if (requests.some((words) => !hasSaid(call, words)))
        throw new TroupeError('not-waiting', 'A person has changed this plan, so you can only approve or reject it.');
      const noted = before ? call : await calls.noteSaid(call, { messageId, text, waitId });
      await steer(hosting, request, { run: call.id, waitId, wait: false }, WHO);
      return noted;
    });
  }

  async cancel({ id, member }: Call): Promise<void> {
    if (member !== undefined) throw new TroupeError('cannot-cancel', 'A question cannot be taken back from a member.');
    await this.inTurn(id, () => steer(this.hosting, { verb: 'cancel', task: undefined }, { run: id }, WHO));
  }

  follow(call: Call, onChange: () => void): Source {
    return (call.member === undefined ? followRun : followQuestion)(this.hosting, call, onChange);
  }

  async standing(call: Call): Promise<Standing> {
    const source = this.follow(call, () => {});
    return source.read().finally(source.stop);
  }

  private async handOver(call: Call): Promise<Call> {
    const { hosting, calls } = this;
    const { bus } = hosting.session;
    const { id, member, first } = call;
    try {
      if (member !== undefined) await putQuestion(hosting, call, member);
      else await pursueGoal(hosting, first.text, { wait: false }, { run: id, sandbox: false });
    } catch (error) {
      // The caller is told that it was refused, so a restart must not begin it.
      const isRefused = !bus.signal.aborted;
      if (isRefused && !(await bus.newest('journal', bus.subjects.journal(runJournal(id))))) await calls.remove(call);
      throw error;
    }
    return calls.noteHandedOver(call);
  }

  /** One act on a task at a time, so that a message and its repeat do not cross. */
  private inTurn<T>(id: string, act: () => Promise<T>): Promise<T> {
    const result = (this.turns.get(id) ?? Promise.resolve()).then(act);
    const turn: Promise<unknown> = Promise.allSettled([result]).then(
      () => this.turns.get(id) === turn && this.turns.delete(id),
    );
    this.turns.set(id, turn);
    return result;
  }
}

function unseen(): TroupeError {
  return new TroupeError('outdated', 'What the task waits for is not what you were shown, so nothing was done.');
}
