import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import { digest } from '../../common/slug.js';
import { runJournal } from '../../machines/events.js';
import { envelopeIn } from '../../store/journal.js';
import type { EndedSpan } from '../../views/trace/spans.js';
import { TraceFold } from '../../views/trace/trace-fold.js';
import type { Claims } from '../notices/claims.js';
import type { Failure } from './post.js';

const BATCH = 512;
/** A claim is taken from a host that is frozen once it is this old. */
const CLAIM_MS = 30_000;

/** The collector has every span that ends at or before this place in the journal. `by` is sending the next ones. */
const bookmarkSchema = z.object({
  place: z.number(),
  /** No span was open at that place. */
  isAtRest: z.boolean().optional(),
  by: z.string().optional(),
  since: z.number().optional(),
});
type Bookmark = z.infer<typeof bookmarkSchema>;

/** `open`: all is sent, but the run has not ended. `busy`: another host is sending. */
export type Sent = 'done' | 'open' | 'busy' | Failure;

/** One run's trace on its way to the collector. Every host folds the same spans, and a bookmark says which are due. */
export class RunTrace {
  private readonly key: string;
  private readonly subject: string;
  private readonly fold: TraceFold;
  private read = 0;
  private unsent: { place: number; spans: EndedSpan[] }[] = [];

  constructor(
    private readonly bus: Bus,
    private readonly claims: Claims,
    team: string,
    run: string,
  ) {
    this.key = `traced.${digest(run, 24)}`;
    this.subject = bus.subjects.journal(runJournal(run));
    this.fold = new TraceFold(team, run);
  }

  async send(post: (spans: EndedSpan[]) => Promise<Failure | undefined>): Promise<Sent> {
    const { archive } = this.bus;
    const end = (await this.bus.newest('journal', this.subject))?.seq ?? 0;
    for (;;) {
      const { value: bookmark = { place: 0 }, revision } = await archive.find(this.key, bookmarkSchema);
      const { place } = bookmark;
      // Before any reading, so that a run which has waited for weeks is not read again by every command.
      if (place >= end) return bookmark.isAtRest ? 'done' : 'open';
      if (await this.isAnothers(bookmark)) return 'busy';
      if (this.read < end) await this.readOn();
      const { spans, next } = this.batchAfter(place);
      const claim = spans.length > 0 ? { place, by: this.claims.id, since: Date.now() } : next;
      const claimed = await archive.replace(this.key, claim, revision);
      if (!claimed || spans.length === 0) continue;
      const failure = await post(spans);
      await archive.replace(this.key, failure ? { place } : next, claimed);
      if (failure) return failure;
    }
  }

  private async readOn(): Promise<void> {
    for (const entry of await this.bus.scan('journal', { filter: this.subject, from: this.read + 1 })) {
      const envelope = envelopeIn(entry);
      const spans = envelope ? this.fold.add(envelope) : [];
      if (spans.length > 0) this.unsent.push({ place: entry.seq, spans });
      this.read = entry.seq;
    }
  }

  /** The spans of one entry stay together, since the bookmark cannot part them. */
  private batchAfter(place: number): { spans: EndedSpan[]; next: Bookmark } {
    this.unsent = this.unsent.filter((entry) => entry.place > place);
    let spans: EndedSpan[] = [];
    for (const entry of this.unsent) {
      spans = spans.concat(entry.spans);
      if (spans.length >= BATCH && entry.place < this.read) return { spans, next: { place: entry.place } };
    }
    return { spans, next: { place: this.read, isAtRest: this.fold.isAtRest } };
  }

  private async isAnothers({ by, since = 0 }: Bookmark): Promise<boolean> {
    if (by === undefined || by === this.claims.id) return false;
    const silence = await this.claims.silenceOf(by);
    return silence === undefined || (silence === 'timeout' && Date.now() - since < CLAIM_MS);
  }
}
