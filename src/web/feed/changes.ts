import { momentOfMail } from '../../views/history.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import type { MemberView, TeamView } from '../../views/team-store.js';
import type { Change } from '../protocol.js';
import { doingOf, headOf, rowOf, type Standing, standingsIn, tasksByKey } from '../rows.js';

interface ToldTask {
  task: TaskView;
  standing: Standing;
}

function isSame({ task, standing }: ToldTask, other: ToldTask | undefined): boolean {
  return task === other?.task && standing.state === other.standing.state && standing.reason === other.standing.reason;
}

/** Remembers what one page has been told. The store replaces what changes, so identity says what is new. */
export class Changes {
  private told: TeamView | undefined;
  private run: RunView | undefined;
  private driven = true;
  private tasks = new Map<string, ToldTask>();
  private members = new Set<MemberView>();
  private moments = 0;

  next(view: TeamView, run: RunView | undefined, driven: boolean): Change {
    const change: Change = run ? this.ofRun(view, run, driven) : this.told ? {} : { run: null };
    if (view.members !== this.told?.members) {
      change.members = view.members.filter((member) => !this.members.has(member));
      this.members = new Set(view.members);
    }
    if (view.questions !== this.told?.questions) change.questions = view.questions;
    if (view.messages !== this.told?.messages || view.replies !== this.told.replies) change.mail = this.newMail(view);
    if (view.setAside !== this.told?.setAside) change.setAside = view.setAside.length;
    this.told = view;
    return change;
  }

  private ofRun({ history, activity }: TeamView, run: RunView, driven: boolean): Change {
    if (run.run !== this.run?.run) [this.tasks, this.moments] = [new Map(), 0];
    const change: Change = {};
    if (run !== this.run || driven !== this.driven) {
      change.run = headOf(run, driven);
      const [before, standingOf] = [this.tasks, standingsIn(run, change.run.status)];
      const tasks = new Map([...tasksByKey(run)].map(([key, task]) => [key, { task, standing: standingOf(task) }]));
      const changed = [...tasks].filter(([key, told]) => !isSame(told, before.get(key)));
      const isReplanned = changed.some(([key, { task }]) => before.get(key)?.task.plan !== task.plan);
      if (isReplanned || tasks.size !== before.size) change.keys = [...tasks.keys()];
      change.tasks = changed.map(([, { task, standing }]) => rowOf(run, task, standing));
      this.tasks = tasks;
    }
    if (activity !== this.told?.activity || (run !== this.run && activity.length > 0))
      change.doing = doingOf(tasksByKey(run), activity);
    const moments = history[run.run] ?? [];
    if (moments.length > this.moments) change.moments = moments.slice(this.moments);
    [this.run, this.driven, this.moments] = [run, driven, moments.length];
    return change;
  }

  private newMail({ messages, replies }: TeamView): Change['mail'] {
    const before = new Set(this.told && [...this.told.messages, ...this.told.replies]);
    return [...messages, ...replies].flatMap((envelope) =>
      before.has(envelope) ? [] : (momentOfMail(envelope) ?? []),
    );
  }
}
