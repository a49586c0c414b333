import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';

/** A process that can be killed, paused and started again. All its lives write to one log. */
export class Program {
  #child;
  #ended = Promise.resolve();
  #output = '';
  /** The ends that nobody asked for. */
  crashes = [];

  constructor(name, command, { log, ...options }) {
    Object.assign(this, { name, command, log, options });
  }

  start() {
    const [program, ...args] = this.command;
    const child = spawn(program, args, { ...this.options, stdio: ['pipe', 'pipe', 'pipe'] });
    this.#child = child;
    this.#output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        this.#output += text;
        appendFileSync(this.log, text);
        child.emit('printed');
      });
    }
    child.stdin.on('error', () => {});
    this.#ended = once(child, 'close').then(([code, signal]) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      if (code !== 0) this.crashes.push(`${this.name} ended with ${code ?? signal}: ${this.#output.slice(-600)}`);
    });
    return this;
  }

  get running() {
    return this.#child !== undefined;
  }

  /** Resolves with the first match in this life's output. */
  async printed(pattern) {
    while (!pattern.test(this.#output)) {
      if (!this.#child)
        throw new Error(`${this.name} ended before it printed ${pattern}:\n${this.#output.slice(-2000)}`);
      await Promise.race([once(this.#child, 'printed'), this.#ended]);
    }
    return pattern.exec(this.#output);
  }

  tell(line) {
    this.#child?.stdin.write(`${line}\n`);
  }

  pause() {
    this.#child?.kill('SIGSTOP');
  }

  resume() {
    this.#child?.kill('SIGCONT');
  }

  kill() {
    const child = this.#child;
    this.#child = undefined;
    child?.kill('SIGKILL');
    return this.#ended;
  }
}
