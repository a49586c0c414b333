import { useEffect, useRef, useState } from 'preact/hooks';
import { connection } from './connection.js';
import { useShared } from './shared.js';
import { token } from './token.js';

export type Query = Record<string, string | number | undefined>;

export interface Loaded<Value> {
  value?: Value;
  problem?: string;
}

/** After this long the page says that it has no answer yet, and after this long it stops waiting for one. */
export const PATIENCE_MS = { slow: 8000, most: 90_000 };

/** The request may have arrived, or not. */
export class NoAnswer extends Error {}

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

export function queryText(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return new URLSearchParams(given).toString();
}

export function address(path: string, query: Query = {}): string {
  return `${path}?${queryText({ ...query, token: token() })}`;
}

/** Loads again when `version` changes or the connection returns, and keeps the old value on show meanwhile. */
export function useLoaded<Value>(path: string, query: Query, version?: unknown): Loaded<Value> {
  const key = `${path}?${queryText(query)}`;
  const isDown = ['lost', 'refused'].includes(useShared(connection));
  const [loaded, setLoaded] = useState<Loaded<Value> & { key?: string }>({});
  const [served, setServed] = useState<{ key: string; version: unknown }>();
  const [isLoading, setLoading] = useState(false);
  const wanted = useRef<AbortController>(undefined);
  useEffect(() => {
    wanted.current = new AbortController();
    return () => {
      wanted.current?.abort();
      setServed(undefined);
    };
  }, [key, isDown]);
  // One request at a time, so that a version that changes faster than the server answers starves nothing.
  useEffect(() => {
    if (isLoading || (served?.key === key && served.version === version) || (isDown && loaded.key === key)) return;
    const signal = wanted.current?.signal;
    const fail = (problem: string): void => setLoaded((old) => ({ ...(old.key === key && old), key, problem }));
    const slow = setTimeout(
      () => fail('The server has not answered yet. The page is still waiting.'),
      PATIENCE_MS.slow,
    );
    setLoading(true);
    setServed({ key, version });
    request<Value>(address(`api/${path}`, query), { signal })
      .then(
        (value) => setLoaded({ key, value }),
        ({ message }: Error) => signal?.aborted || fail(message),
      )
      .finally(() => {
        clearTimeout(slow);
        setLoading(false);
      });
  }, [key, version, isLoading, served, isDown]);
  return loaded.key === key ? loaded : {};
}

export async function request<Value>(url: string, init: RequestInit = {}): Promise<Value> {
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS.most), ...(init.signal ? [init.signal] : [])]);
  const response = await fetch(url, { ...init, signal }).catch(noAnswer);
  if (response.ok) return response.json().catch(noAnswer);
  const text = await response.text().catch(noAnswer);
  const isJson = response.headers.get('Content-Type')?.includes('json');
  const { message, code } = isJson ? JSON.parse(text) : { message: text, code: undefined };
  throw new Refusal(response.status, message, code);
}

function noAnswer(): never {
  throw new NoAnswer('The server did not answer.');
}
