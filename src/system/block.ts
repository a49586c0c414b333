/** Waits without the event loop, which no longer turns once the process is exiting. */
export function blockUntil(done: () => boolean, timeoutMs: number): boolean {
  const deadline = performance.now() + timeoutMs;
  const neverSet = new Int32Array(new SharedArrayBuffer(4));
  while (!done()) {
    if (performance.now() > deadline) return false;
    Atomics.wait(neverSet, 0, 0, 2);
  }
  return true;
}
