/** The answers to the questions asked most lately, for questions whose answer never changes. A failure is not kept. */
export class Recent<Value> {
  private readonly kept = new Map<string, Promise<Value>>();

  constructor(private readonly size: number) {}

  get(key: string, find: () => Promise<Value>): Promise<Value> {
    const value = this.kept.get(key) ?? find();
    value.catch(() => this.kept.delete(key));
    this.set(key, value);
    return value;
  }

  set(key: string, value: Promise<Value>): void {
    this.kept.delete(key);
    this.kept.set(key, value);
    const [oldest] = this.kept.keys();
    if (oldest !== undefined && this.kept.size > this.size) this.kept.delete(oldest);
  }
}

/** Makes a thing when it is first asked for, and keeps it. A failure is not kept. */
export function lazily<T>(make: () => Promise<T>): () => Promise<T> {
  const kept = new Recent<T>(1);
  return () => kept.get('', make);
}
