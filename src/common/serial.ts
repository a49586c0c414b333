/** Runs work one piece at a time, in the order given. A failure is its caller's, and does not stop the next piece. */
export class Serial {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => T | PromiseLike<T>): Promise<T> {
    const done = this.last.then(work);
    this.last = done.catch(() => {});
    return done;
  }

  /** Resolves once all that was given so far has ended, well or not. */
  idle(): Promise<unknown> {
    return this.last;
  }
}
