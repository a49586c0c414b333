import type { Bus } from '../../bus/bus.js';
import type { Tail } from '../../bus/tail.js';
import type { JobRecord } from '../job.js';
import { rowsIn, setRow } from '../stored/commit.js';

type JobChanges = ReadonlyMap<string, JobRecord | undefined>;

/** The team's open jobs, as last committed. It follows the commit log, unless this process's router tells it. */
export class JobBoard {
  readonly open = new Map<string, JobRecord>();
  private reading: Tail | undefined;
  private heard = 0;

  constructor(
    private readonly bus: Bus,
    private readonly onChange: (key: string, job: JobRecord | undefined) => void,
  ) {}

  get caughtUp(): Promise<void> {
    return this.reading?.caughtUp ?? Promise.resolve();
  }

  follow(): Tail {
    this.reading ??= this.bus.commits.tail(1, (commit) => {
      if (commit.seq > this.heard) this.change(rowsIn(this.bus, commit, 'job'), commit.seq, commit.head.whole);
    });
    return this.reading;
  }

  /** From here on the router calls `change`. */
  lead(jobs: JobChanges, seq: number): void {
    this.stop();
    this.change(jobs, seq, true);
  }

  change(jobs: JobChanges, seq: number, isWhole = false): void {
    this.heard = seq;
    const gone = isWhole ? [...this.open.keys()].filter((key) => !jobs.has(key)) : [];
    const changes: JobChanges = new Map([...gone.map((key) => [key, undefined] as const), ...jobs]);
    for (const [key, job] of changes) setRow(this.open, key, job);
    for (const [key, job] of changes) this.onChange(key, job);
  }

  stop(): void {
    this.reading?.stop();
    this.reading = undefined;
  }
}
