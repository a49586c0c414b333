import type { AnyEventObject } from 'xstate';
import type { Bus } from '../bus/bus.js';
import { type Envelope, encodeMail } from '../bus/envelope.js';
import { NOTHING, type Versioned } from '../bus/store.js';
import { FORMAT, unlessDamaged } from '../bus/stored.js';
import { clip, LONGEST } from '../common/caps.js';
import { codeOf, messageOf } from '../common/errors.js';
import { readRecord } from './archive.js';
import type { Word } from './effects.js';
import { keyOf } from './identity.js';
import { type JobHandler, type JobRecord, JobStopped, jobRecordSchema, wasCancelled } from './job.js';
import { envelopeFor } from './mail.js';
import { Seen } from './seen.js';
import type { Sender } from './sender.js';

/** One host's hold on one job, from the claim to the delivered outcome. */
export class Claim {
  private readonly stopping = new AbortController();
  private readonly listeners = new Set<() => void>();
  private word: Word | undefined;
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

  /** Takes in a change that anyone made to the job's record. */
  notice(record: Versioned<JobRecord> | undefined): void {
    if (record && record.revision < this.held.revision) return;
    if (record?.value.claims !== this.held.value.claims) this.stop('replaced');
    else if (record.value.cancelled) this.stop('cancelled');
    else this.hear(record.value.word);
  }

  private hear(word: Word | undefined): void {
    if (!word || word.n <= (this.word?.n ?? 0)) return;
    this.word = word;
    for (const listener of this.listeners) listener();
  }

  stop(why: JobStopped['why']): void {
    this.stopping.abort(new JobStopped(why));
  }

  /** Resolves with whether the job needs nothing more of any host. Its owner removes the record, on taking the outcome. */
  async run(handler: JobHandler): Promise<boolean> {
    try {
      if (await this.isOver()) return await this.bus.store.remove(this.key).then(() => true);
      if (!this.held.value.outcome) {
        const outcome = await this.work(handler);
        await this.write(outcome ? { outcome } : { host: null });
      }
      const { outcome, formats } = this.held.value;
      if (outcome) await this.bus.post([this.envelopeOf(outcome, formats.outcome ?? 1)]);
      return outcome !== undefined;
    } catch (error) {
      if (!(error instanceof JobStopped)) throw error;
      return false;
    }
  }

  /** A host that stalled in mid-turn may order a job again, long after all trace of it has left the hot state. */
  private async isOver(): Promise<boolean> {
    const { owner } = this.held.value;
    try {
      const { record, retired } = await readRecord(this.bus, owner, true);
      return (
        retired || (record !== undefined && (await new Seen(this.bus.archive, keyOf(owner), record).hasTaken(this.key)))
      );
    } catch (error) {
      // The outcome will wait for its owner to be mended.
      if (codeOf(error) === 'damaged-record') return false;
      throw error;
    }
  }

  private envelopeOf(outcome: AnyEventObject, format: number): Envelope {
    const { owner, as = owner.address } = this.held.value;
    return envelopeFor(as, owner, outcome, { id: this.key, time: this.bus.clock.now(), format });
  }

  private async work(handler: JobHandler): Promise<AnyEventObject | undefined> {
    const { name, type, owner, input, claims, progress, formats, as = owner.address } = this.held.value;
    const { signal } = this.stopping;
    try {
      const output = await handler({
        name,
        type,
        owner,
        input,
        signal,
        resumed: claims > 1,
        progress,
        formats,
        remember: (progress) => this.write({ progress }),
        tell: async (event) => void (await this.sender.send(owner, { ...event, job: name }, { from: as })),
        word: () => this.word?.body,
        onWord: (listener) => {
          this.listeners.add(listener);
          return () => void this.listeners.delete(listener);
        },
      });
      const outcome = { ...output, type: `${type}.done`, job: name };
      encodeMail(this.envelopeOf(outcome, FORMAT));
      return outcome;
    } catch (error) {
      if ((signal.aborted && !wasCancelled(signal)) || this.bus.signal.aborted) return undefined;
      return { type: 'job.failed', job: name, message: clip(messageOf(error), 2 * LONGEST.reason) };
    }
  }

  private write(changes: Partial<JobRecord>): Promise<void> {
    const written = this.writing.then(async () => {
      const { claims, host, formats } = this.held.value;
      const stamps = {
        ...formats,
        ...('progress' in changes && { progress: FORMAT }),
        ...(changes.outcome && { outcome: FORMAT }),
      };
      const isMine = (job: JobRecord | undefined): job is JobRecord => job?.claims === claims && job.host === host;
      const change = (job: JobRecord | undefined): JobRecord | undefined =>
        isMine(job) ? { ...job, ...changes, formats: stamps } : undefined;
      const { value, revision } =
        (await this.bus.store.revise(this.key, jobRecordSchema, change, this.held).catch(unlessDamaged)) ?? NOTHING;
      if (isMine(value)) {
        this.held = { value, revision };
        return;
      }
      this.stop('replaced');
      throw new JobStopped('replaced');
    });
    this.writing = written.catch(() => {});
    return written;
  }
}
