import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP link on loopback that can be cut, silenced and delayed. `target` gives the port that it leads to. */
export class Link {
  #sockets = new Set();
  #held = [];
  #state = 'up';
  #delayMs = 0;
  #server;

  static async open(target) {
    const link = new Link();
    link.#server = createServer({ noDelay: true }, (socket) => link.#accept(socket, target()));
    await once(link.#server.listen(0, '127.0.0.1'), 'listening');
    return link;
  }

  get port() {
    return this.#server.address().port;
  }

  /** Ends its connections, with what was on its way, and refuses new ones. */
  cut() {
    this.#state = 'cut';
    this.#held = [];
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Keeps its connections, and holds back all that is sent until it is healed. */
  silence() {
    this.#state = 'silent';
  }

  delay(ms) {
    this.#delayMs = ms;
  }

  heal() {
    this.#state = 'up';
    this.#delayMs = 0;
    this.#release();
  }

  close() {
    this.cut();
    this.#server.close();
  }

  #accept(near, port) {
    if (this.#state === 'cut' || !port) return near.destroy();
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    this.#join(near, far);
    this.#join(far, near);
  }

  #join(from, to) {
    this.#sockets.add(from);
    from.on('error', () => {});
    from.on('data', (bytes) => this.#pass(() => to.write(bytes)));
    from.on('close', () => {
      this.#sockets.delete(from);
      this.#pass(() => to.end());
    });
  }

  #pass(act) {
    this.#held.push({ due: performance.now() + this.#delayMs, act });
    if (this.#held.length === 1) this.#release();
  }

  #release() {
    while (this.#state !== 'silent' && this.#held.length > 0) {
      const wait = this.#held[0].due - performance.now();
      if (wait > 0) return void setTimeout(() => this.#release(), wait).unref();
      this.#held.shift().act();
    }
  }
}
