import type { AnyEventObject } from 'xstate';
import type { Bus } from '../bus/bus.js';
import { encodeMail } from '../bus/envelope.js';
import type { Versioned } from '../bus/store.js';
import { messageOf } from '../common/errors.js';
import { type JobHandler, type JobRecord, JobStopped, jobRecordSchema, wasCancelled } from './job.js';
import { envelopeFor } from './mail.js';
import type { Sender } from './sender.js';

/** One host's hold on one job, from the claim to the delivered outcome. */
export class Claim {
  private readonly stopping = new AbortController();
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly bus: Bus,
    private readonly sender: Sender,
    private readonly key: string,
    private held: Versioned<JobRecord>,
  ) {
    this.notice(held);
  }

  get heavy(): boolean {
    return this.held.value.heavy === true;
  }

  /** Of its last write. */
  get revision(): number {
    return this.held.revision;
  }

  /** Takes in a change that anyone made to the job's record. */
  notice(record: Versioned<JobRecord> | undefined): void {
    if (record && record.revision < this.held.revision) return;
    if (record?.value.claims !== this.held.value.claims) this.stop('replaced');
    else if (record.value.cancelled) this.stop('cancelled');
  }

  stop(why: JobStopped['why']): void {
    this.stopping.abort(new JobStopped(why));
  }

  async run(handler: JobHandler): Promise<void> {
    try {
      const outcome = this.held.value.outcome ?? (await this.work(handler));
      if (!outcome) return await this.write({ host: null });
      await this.write({ outcome });
      const { owner, as = owner.address } = this.held.value;
      await this.bus.post([envelopeFor(as, owner, outcome, this.key)]);
      // Removing leaves a mark, which stops a repeated order from making the job again.
      await this.bus.store.remove(this.key);
    } catch (error) {
      if (!(error instanceof JobStopped)) throw error;
    }
  }

  private async work(handler: JobHandler): Promise<AnyEventObject | undefined> {
    const { name, type, owner, input, claims, progress, as = owner.address } = this.held.value;
    const { signal } = this.stopping;
    try {
      const output = await handler({
        name,
        owner,
        input,
        signal,
        resumed: claims > 1,
        progress,
        remember: (progress) => this.write({ progress }),
        tell: async (event) => void (await this.sender.send(owner, { ...event, job: name }, { from: as })),
      });
      const outcome = { ...output, type: `${type}.done`, job: name };
      encodeMail(envelopeFor(as, owner, outcome, this.key));
      return outcome;
    } catch (error) {
      if ((signal.aborted && !wasCancelled(signal)) || this.bus.signal.aborted) return undefined;
      return { type: 'job.failed', job: name, message: messageOf(error).slice(0, 8000) };
    }
  }

  private write(changes: Partial<JobRecord>): Promise<void> {
    const written = this.writing.then(async () => {
      for (
        let current: Versioned<JobRecord> | undefined = this.held;
        current?.value.claims === this.held.value.claims;
      ) {
        const value: JobRecord = { ...current.value, ...changes };
        const revision = await this.bus.store.replace(this.key, value, current.revision);
        if (revision) {
          this.held = { value, revision };
          return;
        }
        current = await this.bus.store.get(this.key, jobRecordSchema);
      }
      this.stop('replaced');
      throw new JobStopped('replaced');
    });
    this.writing = written.catch(() => {});
    return written;
  }
}
