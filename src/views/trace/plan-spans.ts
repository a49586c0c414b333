import type { ListedTask, RunEvent } from '../../machines/events.js';
import { asName, type Spans } from './spans.js';
import { type TaskEvent, type TaskPlace, TaskSpans } from './task-spans.js';

/** The tasks of one plan: a run's, or the leaves of a mission. */
export class PlanSpans {
  /** The task whose leaves these are. */
  mission: string | undefined;
  /** A map's tasks are named for its items, which are the person's data. */
  isMap = false;
  private readonly listed = new Map<number, ListedTask>();
  private readonly tasks = new Map<number, TaskSpans>();
  private readonly byId = new Map<string, TaskSpans>();
  private issuedAt: number | undefined;

  constructor(
    private readonly spans: Spans,
    private readonly parent: TaskPlace['parent'],
  ) {}

  /** A goal's plan has no tasks. */
  get isListed(): boolean {
    return this.listed.size > 0;
  }

  list({ mission, tasks }: Extract<RunEvent, { type: 'run.tasks' }>): void {
    this.mission = mission;
    for (const task of tasks) this.listed.set(task.index, task);
  }

  at(index: number): TaskSpans | undefined {
    return this.tasks.get(index);
  }

  named(id: string | undefined): TaskSpans | undefined {
    return id === undefined ? undefined : this.byId.get(id);
  }

  move(event: TaskEvent): void {
    const { index, task: id } = event;
    // All are handed out in one step, and the first to speak does so at once.
    this.issuedAt ??= this.spans.now;
    const ofMap = this.listed.get(index)?.dependsOn.length ? 'summary' : `item-${index + 1}`;
    const name = this.isMap ? ofMap : asName(id);
    const place = { name, parent: this.parent, issuedAt: this.issuedAt, readyAt: () => this.readyAt(index) };
    const task = this.tasks.get(index) ?? new TaskSpans(this.spans, place);
    this.tasks.set(index, task);
    this.byId.set(id, task);
    task.move(event);
  }

  /** Ends what is still open, as after a halt. */
  end(state: string): void {
    for (const task of this.tasks.values()) task.end(state);
  }

  private readyAt(index: number): number {
    const acceptedAt = (other: number): number =>
      this.tasks.get(other)?.acceptedAt ?? (this.listed.get(other)?.carried ? 0 : Number.POSITIVE_INFINITY);
    return (this.listed.get(index)?.dependsOn ?? []).reduce((last, other) => Math.max(last, acceptedAt(other)), 0);
  }
}
