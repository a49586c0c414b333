import type { Clock } from '../common/clock.js';
import type { Encoded, Streams } from './streams.js';
import type { Subjects } from './subjects.js';

// Unless it has been at rest, it waits for a lull, so that the messages of a burst share writes and leave the server to the commits.
const LULL_MS = 3;
const LONGEST_WAIT_MS = 100;

/** Publishes, in order and in the background, messages that nothing has to wait for. */
export class Outlet {
  /** How many are not stored yet. */
  backlog = 0;
  private gathered: Encoded[] = [];
  private listeners: (() => void)[] = [];
  private sending: Promise<void> = Promise.resolve();
  private sentAt = 0;
  private isQueued = false;
  private disarm: (() => void) | undefined;

  constructor(
    private readonly streams: Streams,
    private readonly subjects: Subjects,
    private readonly clock: Clock,
  ) {}

  /** `onStored` must not throw. */
  add(messages: readonly Encoded[], onStored?: () => void): void {
    for (const message of messages) this.gathered.push(message);
    this.backlog += messages.length;
    if (onStored) this.listeners.push(onStored);
    if (this.disarm || this.isQueued) return;
    const now = this.clock.now();
    if (now - this.sentAt > LONGEST_WAIT_MS) this.awaitLull(0, now);
    else this.awaitLull(LULL_MS, now + LONGEST_WAIT_MS);
  }

  /** Resolves once all that was added is stored. */
  flush(): Promise<void> {
    this.disarm?.();
    this.disarm = undefined;
    if (this.isQueued || this.gathered.length + this.listeners.length === 0) return this.sending;
    this.isQueued = true;
    this.sending = this.sending.then(() => this.send());
    return this.sending;
  }

  private awaitLull(ms: number, deadline: number): void {
    const { length } = this.gathered;
    this.disarm = this.clock.after(ms, () => {
      if (this.gathered.length > length && this.clock.now() < deadline) this.awaitLull(ms, deadline);
      else this.flush().catch((error: unknown) => this.streams.fail(error));
    });
  }

  private async send(): Promise<void> {
    const { gathered, listeners } = this;
    [this.gathered, this.listeners, this.isQueued] = [[], [], false];
    this.sentAt = this.clock.now();
    const byLog = new Map<string, Encoded[]>(['journal', 'events', 'mail'].map((log) => [log, []]));
    for (const message of gathered) byLog.get(this.subjects.logOf(message[0]))?.push(message);
    await Promise.all([...byLog.values()].map((messages) => this.streams.append(messages)));
    this.backlog -= gathered.length;
    for (const listener of listeners) listener();
  }
}
