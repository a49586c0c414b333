import { PassThrough } from 'node:stream';
import { type Access, joinAccess } from '../common/access.js';
import { Family } from './family.js';
import { Ledger } from './ledger.js';
import type { ProcessResult, ProcessSpec, Supervisor } from './process.js';
import { type Pipes, supervise } from './supervised-process.js';

/** Supervisors may share `ledgerDir`, within one process or between several. After `close`, every run ends `aborted`. */
export function createSupervisor(ledgerDir: string): Supervisor {
  const ledger = new Ledger(ledgerDir);
  const running = new Map<AbortController, Promise<ProcessResult>>();
  let closed = false;

  function run(spec: ProcessSpec, pipes?: Pipes): Promise<ProcessResult> {
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    if (closed || spec.signal?.aborted) abort();
    spec.signal?.addEventListener('abort', abort);
    const result = supervise(spec, ledger, stop, pipes).finally(() => {
      spec.signal?.removeEventListener('abort', abort);
      running.delete(stop);
    });
    running.set(stop, result);
    return result;
  }

  return {
    run: (spec) => run(spec),

    converse(spec) {
      const [stdin, stdout] = [new PassThrough(), new PassThrough()];
      let started = false;
      stdout.once('pipe', () => {
        started = true;
      });
      const result = run(spec, { input: stdin, output: stdout }).finally(() => {
        stdin.resume();
        if (!started) stdout.end();
      });
      return { stdin, stdout, result };
    },

    async reapOrphans() {
      const counts = await Promise.all(
        ledger.orphans().map(async ({ marker, root }) => {
          const count = await new Family(marker, root).end();
          ledger.close(marker);
          return count;
        }),
      );
      return counts.reduce((sum, count) => sum + count, 0);
    },

    async close() {
      closed = true;
      for (const stop of running.keys()) stop.abort();
      await Promise.allSettled(running.values());
    },
  };
}

/** A supervisor that passes each process on with what `more` gives for it. */
export function adding(supervisor: Supervisor, more: (spec: ProcessSpec) => Partial<ProcessSpec>): Supervisor {
  return {
    ...supervisor,
    run: (spec) => supervisor.run({ ...spec, ...more(spec) }),
    converse: (spec) => supervisor.converse({ ...spec, ...more(spec) }),
  };
}

/** A supervisor whose processes may reach this too. Outside a sandbox it changes nothing. */
export function allowing(supervisor: Supervisor, access: Access | undefined): Supervisor {
  return adding(supervisor, (spec) => ({ access: joinAccess(spec.access, access) }));
}
