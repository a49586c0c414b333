import { useLayoutEffect, useReducer } from 'preact/hooks';

/** A value of the whole page. */
export interface Shared<Value> {
  get(): Value;
  set(value: Value): void;
  subscribe(listener: () => void): () => void;
}

export function shared<Value>(initial: Value): Shared<Value> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value: Value): void {
      if (value === current) return;
      current = value;
      for (const listener of [...listeners]) listener();
    },
    subscribe(listener: () => void): () => void {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Draws again when the value changes. */
export function useShared<Value>(value: Shared<Value>): Value {
  const [, draw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => value.subscribe(draw), [value]);
  return value.get();
}
