import type { AnyEventObject } from 'xstate';
import type { Bus } from '../../bus/bus.js';
import { encodeMail } from '../../bus/envelope.js';
import { clip, LONGEST } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { askRouter, type Reply } from '../ask-router.js';
import type { Word } from '../effects.js';
import { type JobHandler, type JobRecord, type JobReport, JobStopped, outcomeMail, wasCancelled } from '../job.js';
import type { Sender } from '../sender.js';

/** One host's hold on one job, from the claim to the committed outcome. */
export class Claim {
  private readonly stopping = new AbortController();
  private readonly listeners = new Set<() => void>();
  private word: Word | undefined;
  private saves = 0;
  private isOver = false;

  constructor(
    private readonly bus: Bus,
    private readonly sender: Sender,
    private readonly key: string,
    private readonly job: JobRecord,
  ) {
    this.notice(job);
  }

  /** Takes in a change that anyone made to the job. */
  notice(job: JobRecord | undefined): void {
    if (job && job.claims < this.job.claims) return;
    if (job?.claims !== this.job.claims) this.stop('replaced');
    else if (job.cancelled) this.stop('cancelled');
    else this.hear(job.word);
  }

  stop(why: JobStopped['why']): void {
    if (!this.isOver) this.stopping.abort(new JobStopped(why));
  }

  async run(handler: JobHandler): Promise<void> {
    const outcome = await this.work(handler);
    this.isOver = true;
    await this.report(outcome ? { kind: 'end', outcome } : { kind: 'release' });
  }

  private hear(word: Word | undefined): void {
    if (!word || word.n <= (this.word?.n ?? 0)) return;
    this.word = word;
    for (const listener of this.listeners) listener();
  }

  private async work(handler: JobHandler): Promise<AnyEventObject | undefined> {
    const { name, type, owner, input, claims, progress, formats, as = owner.address } = this.job;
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
        remember: (progress) => this.remember(progress),
        tell: async (event) =>
          void (await this.sender.send(owner, { ...event, job: name }, { from: as, needsPlace: false })),
        word: () => this.word?.body,
        onWord: (listener) => {
          this.listeners.add(listener);
          return () => void this.listeners.delete(listener);
        },
      });
      const outcome = { ...output, type: `${type}.done`, job: name };
      // As it reads once stored. This throws if it is too large to be sent.
      const { body } = JSON.parse(encodeMail(outcomeMail(this.key, this.job, outcome, 0)));
      return { ...body, type: outcome.type };
    } catch (error) {
      if ((signal.aborted && !wasCancelled(signal)) || this.bus.signal.aborted) return undefined;
      return { type: 'job.failed', job: name, message: clip(messageOf(error), 2 * LONGEST.reason) };
    }
  }

  private async remember(progress: object): Promise<void> {
    const { held } = await this.report({
      kind: 'save',
      n: ++this.saves,
      progress: JSON.parse(JSON.stringify(progress)),
    });
    if (held?.claims === this.job.claims && held.host === this.job.host) return;
    this.stop('replaced');
    throw new JobStopped('replaced');
  }

  private async report(act: JobReport['act']): Promise<Reply> {
    const { host, claims } = this.job;
    const after = act.kind === 'end' ? await this.sender.lastPlace() : 0;
    return askRouter(this.bus, { report: { key: this.key, held: { host, claims }, act }, after });
  }
}
