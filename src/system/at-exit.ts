const duties = new Set<() => void>();

/** Runs `duty` when the process exits, unless the returned function was called first. The latest duty runs first. */
export function atExit(duty: () => void): () => void {
  if (duties.size === 0) process.on('exit', runDuties);
  duties.add(duty);
  return () => {
    if (duties.delete(duty) && duties.size === 0) process.off('exit', runDuties);
  };
}

function runDuties(): void {
  for (const duty of [...duties].reverse()) {
    try {
      duty();
    } catch {
      // The next start clears up what this duty left; the other duties must still run.
    }
  }
}
