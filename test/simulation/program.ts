// One life of one process, with a real Bus over a simulated clock and a simulated link to the server.
import { Sender } from '../../src/actors/sender.js';
import { Bus } from '../../src/bus/bus.js';
import { decodeStored, encodeStored } from '../../src/bus/stored.js';
import type { Streams } from '../../src/bus/streams.js';
import { TroupeError } from '../../src/common/errors.js';
import { HOT, matches, NOW, subjects } from './server.js';
import type { World } from './world.js';

/** The chance of each, for every request. The last three are a cluster's alone. */
export const CALM = { delay: 0, loss: 0, staleRead: 0, lag: 0, falseRefusal: 0 };

export class Program {
  state: 'running' | 'frozen' | 'dead' = 'running';
  /** Not even what it has sent already arrives. */
  isCutOff = false;
  /** Requests of this kind never arrive. */
  unanswered: string | undefined;
  readonly bus: Bus;
  readonly sender: Sender;
  /** Is told of each request just before it is sent, and may kill or freeze the process there. */
  onRequest?: (what: string) => void;
  private readonly held: (() => void)[] = [];
  private readonly endings = new Set<() => void>();
  /** What a deposed leader has refused, and may be asked about next. */
  private refused: string | undefined;

  constructor(
    private readonly world: World,
    readonly name: string,
    skewMs = 0,
  ) {
    const clock = {
      now: () => world.time.now + skewMs,
      after: (ms, act) => this.after(ms, act),
      newId: () => world.dice.id(),
    };
    const notify = (text) => world.say(`${name} warns: ${text}`);
    const [streams, blobs, services] = [this.streams(), this.blobs(), this.services()];
    this.bus = new Bus({ subjects, streams, blobs, services, clock, notify } as never);
    this.sender = new Sender(this.bus);
  }

  after(ms: number, act: () => void): () => void {
    let isWanted = true;
    const cancel = this.world.time.after(ms, () => this.run(() => isWanted && act()));
    return () => {
      isWanted = false;
      cancel();
    };
  }

  kill() {
    this.state = 'dead';
    for (const end of this.endings) end();
  }

  freeze() {
    if (this.state === 'running') this.state = 'frozen';
  }

  thaw() {
    if (this.state !== 'frozen') return;
    this.state = 'running';
    for (const act of this.held.splice(0)) this.after(0, act);
  }

  /** An end that nobody asked for. */
  readonly fail = (error) => {
    if (this.state !== 'dead') this.world.crashes.push(`${this.name} ended with ${error?.stack ?? error}`);
    this.kill();
  };

  private run(act: () => void) {
    if (this.state === 'frozen') this.held.push(act);
    else if (this.state === 'running') act();
  }

  private latency() {
    const { dice, weather } = this.world;
    return dice.chance(weather.delay) ? dice.pick([20, 100, 500, 1500]) : dice.between(1, 3);
  }

  /** Tried until it is answered. `serve` returns undefined where a request was lost. */
  private request<T>(what: string, serve: (isRepeat: boolean) => T): Promise<T> {
    const { dice, time } = this.world;
    return new Promise((resolve) => {
      const arrive = (isRepeat: boolean) => {
        if (this.isCutOff || this.unanswered === what) return undefined;
        if (this.state === 'dead' && what.startsWith(`write ${HOT}actor.`))
          this.world.met('write after its death', `${this.name} ${what}`);
        const isLost = dice.chance(this.world.weather.loss);
        const answer = isLost && dice.chance(0.5) ? undefined : serve(isRepeat);
        if (!isLost && answer !== undefined) return this.after(this.latency(), () => resolve(answer));
        this.world.met('lost request or answer', `${this.name} ${what}`);
        return this.after(dice.pick([20, 300, 2000]), () => send(true));
      };
      const send = (isRepeat: boolean) => {
        const go = () => this.run(() => time.after(this.latency(), () => arrive(isRepeat)));
        // A fault strikes either before the request has left, or before its answer has come.
        const hasLeft = dice.chance(0.4);
        if (hasLeft) go();
        if (this.state === 'running') this.onRequest?.(what);
        if (!hasLeft) go();
      };
      send(false);
    });
  }

  /** The moment that an answer speaks of. */
  private asOf(what: string) {
    const { dice, time, weather } = this.world;
    if (!dice.chance(this.refused === what && weather.staleRead > 0 ? 0.7 : weather.staleRead)) return NOW;
    const age = dice.pick([10, 100, 1000, 5000]);
    this.world.met('stale read', `${this.name} ${what}, ${age} ms old`);
    return Math.max(time.now - age, this.world.server.horizon);
  }

  private streams(): Streams {
    const { server, dice } = this.world;
    const append = async (messages) => {
      let [stored, place] = [0, 0];
      // Those after a lost message overtake it, and are sent again with it.
      const serve = () => {
        const lost = dice.chance(this.world.weather.loss) ? dice.between(stored, messages.length - 1) : Infinity;
        for (let at = stored; at < messages.length; at++) if (at !== lost) place = server.publish(...messages[at]);
        if (lost === Infinity) return place;
        stored = lost;
        return undefined;
      };
      return messages.length > 0 ? this.request(`append ${messages[0][0]}`, serve) : 0;
    };
    return {
      clustered: this.world.recipe.clustered,
      signal: new AbortController().signal,
      append,
      write: (subject, text, options) =>
        this.request(`write ${subject}`, (mayBeStored) => {
          const isRefused = options.expected !== undefined && dice.chance(this.world.weather.falseRefusal);
          if (isRefused) this.world.met('false refusal', `${this.name} ${subject}`);
          this.refused = isRefused ? subject : undefined;
          const seq = isRefused ? undefined : server.write(subject, text, options);
          return seq ? { seq } : { mayBeStored };
        }),
      newest: async (stream, subject) =>
        (await this.request(`read ${subject}`, () => [server.named(stream).newest(subject, this.asOf(subject))]))[0],
      tail: (source, onEntry) => this.tail(source, onEntry),
      extent: (name) =>
        this.request(`extent ${name}`, () => {
          const [stream, asOf] = [server.named(name), this.asOf(name)];
          const times = stream.read(undefined, 1, asOf).map(({ time }) => Math.floor(time));
          return { end: stream.end(asOf), times: times[0] && { oldest: times[0], newest: times.at(-1) } };
        }),
      placeAt: (name, from) =>
        this.request(`place ${name}`, () => {
          const stream = server.named(name);
          return stream.read().find(({ time }) => time >= from)?.seq ?? stream.end() + 1;
        }),
      purge: async (name, before, filter) => {
        await this.request(`purge ${filter}`, () => {
          this.world.wrote(`${this.name} purges ${filter} before ${before}`);
          return [server.named(name).purge(before, filter)];
        });
      },
      listen() {
        throw new Error('No host listens for events.');
      },
      fail: this.fail,
      close: async () => this.kill(),
    };
  }

  /** A reader that is behind never sees what was replaced or purged meanwhile. */
  private tail({ stream: name, filter, from }, onEntry) {
    const { server, dice } = this.world;
    const stream = server.named(name);
    let [next, isDue] = [1, false];
    let reachEnd: () => void;
    const caughtUp = new Promise<void>((resolve) => {
      reachEnd = resolve;
    });
    const pass = (entries) => {
      for (const entry of entries) if (this.endings.has(stop)) onEntry(entry);
    };
    const readOn = () => {
      isDue = false;
      const entries = stream.read(filter, next);
      next = stream.end() + 1;
      pass(entries);
    };
    const notice = (message?) => {
      if (isDue || (message && !matches(filter, message.subject))) return;
      isDue = true;
      const lags = dice.chance(this.world.weather.lag);
      if (lags) this.world.met('lagging tail', `${this.name} ${filter ?? name}`);
      this.after(lags ? dice.pick([100, 1000, 3000]) : this.latency(), readOn);
    };
    const stop = () => {
      this.endings.delete(stop);
      stream.readers.delete(notice);
      if (this.state !== 'dead') reachEnd();
    };
    const begin = async () => {
      const first = await (from ?? 1);
      const [entries, end] = await this.request(`tail ${filter ?? name}`, () => {
        const asOf = this.asOf(filter ?? name);
        return [stream.read(filter, first, asOf), stream.end(asOf)] as const;
      });
      next = Math.max(first, end + 1);
      pass(entries);
      reachEnd();
      if (!this.endings.has(stop)) return;
      stream.readers.add(notice);
      if (stream.end() >= next) notice();
    };
    this.endings.add(stop);
    begin().catch(this.fail);
    return { caughtUp, stop };
  }

  private blobs() {
    const { blobs } = this.world.server;
    return {
      put: async (name, value) => void (await this.request(`put ${name}`, () => blobs.set(name, encodeStored(value)))),
      get: async (name, schema) => {
        const text = await this.request(`get ${name}`, () => blobs.get(name) ?? null);
        if (text === null) throw new TroupeError('missing-record', `The stored record "${name}" is missing.`);
        return decodeStored(name, text, schema);
      },
      remove: async (name) => void (await this.request(`remove ${name}`, () => blobs.delete(name))),
    };
  }

  /** A question to a frozen process waits for it, and is answered however late. */
  private services() {
    const { server, dice, time } = this.world;
    const isLost = () => dice.chance(this.world.weather.loss);
    return {
      serve: (name, schema, answer) => {
        const stop = () => this.endings.delete(stop) && server.services.delete(name);
        const answerTo = async (text) => JSON.stringify(await answer(schema.parse(JSON.parse(text))));
        if (this.state === 'dead') return stop;
        server.services.set(name, (text, reply) =>
          this.run(() =>
            answerTo(text).then(
              (said) => this.run(() => reply(said)),
              () => {},
            ),
          ),
        );
        this.endings.add(stop);
        return stop;
      },
      ask: (name, question, schema, timeout) =>
        new Promise((resolve) => {
          const text = JSON.stringify(question);
          const cancel = this.after(timeout, () => resolve({ silence: 'timeout' }));
          const end = (result) => {
            if (isLost()) return;
            this.after(this.latency(), () => {
              cancel();
              resolve(result);
            });
          };
          const arrive = () => {
            const service = server.services.get(name);
            if (!service) end({ silence: 'nobody' });
            else if (!isLost()) service(text, (said) => end({ answer: schema.parse(JSON.parse(said)) }));
          };
          this.run(() => time.after(this.latency(), arrive));
          if (this.state === 'running') this.onRequest?.(`ask ${name}`);
        }),
    };
  }
}
