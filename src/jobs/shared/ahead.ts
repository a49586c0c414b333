// Work that a host does before any machine asks for it. It decides nothing and may be lost at any moment, since the job
// that needs it would do the same. So it is not stored, and its failures are left for that job to meet.
import type { Bus } from '../../bus/bus.js';
import { RunFollower } from '../../store/run-follower.js';
import type { RunView } from '../../views/run-view.js';

interface Errand {
  run: string;
  /** Says when the run has no more use for it. */
  isOver(view: RunView): boolean;
  stop: AbortController;
}

export class Ahead {
  private readonly errands = new Map<Errand, Promise<void>>();
  private readonly followers = new Map<string, RunFollower>();
  private isClosed = false;

  constructor(private readonly bus: Bus) {}

  begin(run: string, isOver: Errand['isOver'], work: (signal: AbortSignal) => Promise<unknown>): void {
    if (this.isClosed) return;
    const errand = { run, isOver, stop: new AbortController() };
    this.follow(run);
    const end = (): void => {
      this.errands.delete(errand);
      if (this.of(run).length > 0) return;
      this.followers.get(run)?.stop();
      this.followers.delete(run);
    };
    this.errands.set(errand, work(AbortSignal.any([errand.stop.signal, this.bus.signal])).then(end, end));
  }

  /** The end of what is now under way for a run. Undefined if there is nothing. */
  endOf(run: string): Promise<unknown> | undefined {
    const errands = this.of(run);
    return errands.length > 0 ? Promise.all(errands.map((errand) => this.errands.get(errand))) : undefined;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const { stop } of this.errands.keys()) stop.abort();
    await Promise.all(this.errands.values());
  }

  private of(run: string): Errand[] {
    return [...this.errands.keys()].filter((errand) => errand.run === run);
  }

  private follow(run: string): void {
    if (this.followers.has(run)) return;
    const follower = new RunFollower(this.bus, run);
    this.followers.set(run, follower);
    const judge = (view: RunView | undefined): void => {
      for (const { isOver, stop } of this.of(run)) if (view && isOver(view)) stop.abort();
    };
    // A run that was taken up again has ended before, so its past is not judged.
    follower.current().then(
      (view) => {
        judge(view);
        follower.on('view', judge);
      },
      () => {},
    );
  }
}
