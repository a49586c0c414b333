import { setTimeout as delay } from 'node:timers/promises';
import { Events, type JetStreamClient, type JetStreamManager, type NatsConnection, NatsError } from 'nats';
import { codeOf, messageOf, TroupeError } from '../common/errors.js';
import { onWaking } from '../common/timer.js';
import { checkFolders } from '../system/folders.js';
import type { Environment } from '../system/process.js';
import { dial, versionsAround, withoutSecrets } from './dial.js';
import { Requests } from './requests.js';
import { isAtLeast, OLDEST_IN_CLUSTER, OLDEST_TO_BATCH } from './server/version.js';

export interface LinkOptions {
  /** One URL, or several with commas between them. Each may hold `user:password@` or `token@`. */
  url: string;
  /** Credentials and TLS files, under the names that the `nats` CLI uses. */
  env: Environment;
  /** Called when the connection breaks, to bring the server back if that is in our power. */
  revive?: () => Promise<void>;
  /** Called when the server does not answer. It throws if it knows why, and that waiting will not help. */
  diagnose?: () => void;
  notify(text: string): void;
}

const REQUEST_TIMEOUT_MS = 4000;
const PATIENCE_BEFORE_NOTICE_MS = 3000;
const TRANSIENT_CODES = new Set(['TIMEOUT', '503', 'DISCONNECT', '408', '429']);
/** A cluster's refusal while another write to the key is being agreed. That write may yet be dropped. */
export const WRITE_UNDER_WAY = 10164;
// Current servers allow a stream 1,000 by default. Each scan is one for a moment.
const TOO_MANY_CONSUMERS = 10026;
export const STREAM_NOT_FOUND = 10059;
const ACCOUNT_FULL = 10002;
// The server could not write, or may not write more.
const STORAGE_ERRORS = new Set([ACCOUNT_FULL, 10023, 10028, 10047, 10077]);
const NO_JETSTREAM_ERRORS = new Set([10039, 10076]);

/** A connection that outlasts the server's restarts. What is tried through `persist` waits, visibly, until it works. */
export class Link {
  readonly js: JetStreamClient;
  readonly requests: Requests;
  /** Aborts when the link is closed, or lost for good; the reason is then a TroupeError. */
  readonly signal: AbortSignal;
  /** Called when a stream seems to be missing, to end the link if it is. Until it is set, that is the caller's error. */
  onMissingStream: (() => void) | undefined;
  /** Whether the team's logs take atomic batches. */
  takesBatches = false;
  private readonly ending = new AbortController();
  private readonly gapListeners = new Set<() => void>();
  private waiting = false;

  private constructor(
    readonly nc: NatsConnection,
    readonly jsm: JetStreamManager,
    private readonly options: LinkOptions,
  ) {
    this.js = nc.jetstream({ timeout: REQUEST_TIMEOUT_MS });
    this.requests = new Requests(nc, REQUEST_TIMEOUT_MS);
    this.signal = this.ending.signal;
    void this.watchStatus();
    // The server drops a reader that has not asked for a minute, and says nothing when it asks again.
    onWaking(() => this.noteGap(), this.signal);
    void nc.closed().then((error) => {
      this.fail(
        new TroupeError('nats-closed', `The connection to NATS is closed${error ? `: ${error.message}` : ''}.`),
      );
      this.requests.failAll(this.signal.reason);
    });
  }

  static async open(options: LinkOptions): Promise<Link> {
    const nc = await dial(options.url, options.env);
    if (!nc.info?.jetstream) {
      await nc.close();
      throw withoutJetStream(options.url);
    }
    return new Link(nc, await nc.jetstreamManager({ timeout: REQUEST_TIMEOUT_MS, checkAPI: false }), options);
  }

  get clustered(): boolean {
    return Boolean(this.nc.info?.cluster);
  }

  /** A cluster gathers writes by itself. */
  get profitsFromBatches(): boolean {
    return !this.clustered && isAtLeast(this.nc.info?.version ?? '', OLDEST_TO_BATCH);
  }

  /** Says why two hosts might both get one piece of work here, if they might. Servers are upgraded, so it asks anew. */
  async clusterFlaw(): Promise<string | undefined> {
    if (!this.clustered) return undefined;
    const versions = await versionsAround(this.nc, this.options.url, this.options.env);
    const old = versions.find((version) => !isAtLeast(version, OLDEST_IN_CLUSTER));
    const advice = `Upgrade every server to ${OLDEST_IN_CLUSTER} or later`;
    return old && `The cluster has nats-server ${old}, on which two hosts may both do one piece of work. ${advice}.`;
  }

  /** Runs an operation that is safe to repeat until the server has answered it. */
  async persist<T>(operation: () => Promise<T>): Promise<T> {
    const started = Date.now();
    for (let pause = 20; ; pause = Math.min(pause * 2, 500)) {
      this.signal.throwIfAborted();
      try {
        const result = await operation();
        if (this.waiting) this.options.notify('NATS answers again.');
        this.waiting = false;
        return result;
      } catch (error) {
        this.throwUnlessTransient(error);
        if (!this.waiting && Date.now() - started > PATIENCE_BEFORE_NOTICE_MS) {
          this.waiting = true;
          this.options.notify(`Waiting for NATS at ${withoutSecrets(this.options.url)} (${messageOf(error)}).`);
        }
        await delay(pause);
      }
    }
  }

  /** Listens for the end of a time out of touch with the server: a broken connection, or a stop of this process. */
  afterGap(listener: () => void): () => void {
    this.gapListeners.add(listener);
    return () => this.gapListeners.delete(listener);
  }

  /** Gives the link up, so that everything that waits on it ends with this error. */
  fail(error: unknown): void {
    this.ending.abort(error);
  }

  async close(): Promise<void> {
    this.fail(new TroupeError('closed', 'The team was closed. Open it again with createTeam.'));
    await this.nc.close();
  }

  private noteGap(): void {
    for (const listener of this.gapListeners) listener();
  }

  private throwUnlessTransient(error: unknown): void {
    this.signal.throwIfAborted();
    const code = apiErrorOf(error) ?? 0;
    if (NO_JETSTREAM_ERRORS.has(code)) throw withoutJetStream(this.options.url);
    if (STORAGE_ERRORS.has(code) && !/raft|leader|unavailable/i.test(describe(error))) {
      checkFolders();
      const remedy = code === ACCOUNT_FULL ? "Raise the account's JetStream limits" : 'Free some disk space';
      const advice = `${remedy}, then run \`troupe resume\`; nothing that was stored is lost`;
      this.fail(new TroupeError('storage', `NATS cannot store the team's state (${describe(error)}). ${advice}.`));
      this.signal.throwIfAborted();
    }
    // Nobody answers a write to a stream that is gone, nor to one whose server is only starting.
    const isUnanswered = code === STREAM_NOT_FOUND || codeOf(error) === '503';
    if (isUnanswered) this.onMissingStream?.();
    if (code === STREAM_NOT_FOUND && this.onMissingStream) return;
    if (code === WRITE_UNDER_WAY || code === TOO_MANY_CONSUMERS) return;
    if (!TRANSIENT_CODES.has(codeOf(error) ?? '')) throw error;
    try {
      this.options.diagnose?.();
    } catch (cause) {
      this.fail(cause);
      throw cause;
    }
  }

  private async watchStatus(): Promise<void> {
    for await (const { type, permissionContext: denied } of this.nc.status()) {
      if (denied) this.requests.failAll(new NatsError(`Permissions violation for ${denied.subject}`, 'DENIED'));
      if (type === Events.Reconnect) this.noteGap();
      if (type === Events.Disconnect && !this.signal.aborted)
        this.options.revive?.().catch((error) => this.fail(error));
    }
  }
}

/** JetStream's own number for an error. */
export function apiErrorOf(error: unknown): number | undefined {
  return error instanceof NatsError ? error.api_error?.err_code : undefined;
}

export function describe(error: unknown): string {
  return (error instanceof NatsError && error.api_error?.description) || messageOf(error);
}

function withoutJetStream(url: string): TroupeError {
  const message = `The NATS server at ${withoutSecrets(url)} offers no JetStream. Start it with -js, or enable JetStream for the account.`;
  return new TroupeError('no-jetstream', message);
}
