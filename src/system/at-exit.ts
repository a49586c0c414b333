const FATAL_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const duties = new Set<() => void>();

/**
 * Runs `duty` when the process exits or dies of a signal that it does not handle, unless the returned function was
 * called first. The latest duty runs first.
 */
export function atExit(duty: () => void): () => void {
  if (duties.size === 0) listen();
  duties.add(duty);
  return () => {
    if (duties.delete(duty) && duties.size === 0) stopListening();
  };
}

function listen(): void {
  process.on('exit', runDuties);
  // First in line, to see a `once` handler before it removes itself. signal-exit misses one, and ends the program under it.
  for (const signal of FATAL_SIGNALS) process.prependListener(signal, onSignal);
}

function stopListening(): void {
  process.off('exit', runDuties);
  for (const signal of FATAL_SIGNALS) process.off(signal, onSignal);
}

function onSignal(signal: NodeJS.Signals): void {
  // execa's signal-exit also listens only to clean up. If each left the signal to the other, nothing would end.
  const cleaners: number = 1 + (Reflect.get(globalThis, Symbol.for('signal-exit emitter'))?.count ?? 0);
  if (process.listenerCount(signal) > cleaners) return;
  runDuties();
  stopListening();
  process.kill(process.pid, signal);
}

function runDuties(): void {
  for (const duty of [...duties].reverse()) {
    duties.delete(duty);
    try {
      duty();
    } catch {
      // The next start clears up what this duty left; the other duties must still run.
    }
  }
}
