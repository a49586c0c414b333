import { useEffect, useState } from 'preact/hooks';

export type Query = Record<string, string | number | undefined>;

export interface Loaded<Value> {
  value?: Value;
  problem?: string;
}

const token = new URLSearchParams(location.search).get('token') ?? '';

export function queryText(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return new URLSearchParams(given).toString();
}

export function address(path: string, query: Query = {}): string {
  return `${path}?${queryText({ ...query, token })}`;
}

/** The request may have arrived, or not. */
export class NoAnswer extends Error {}

/** Loads again when `version` changes, and keeps the old value on show meanwhile. */
export function useLoaded<Value>(path: string, query: Query, version?: unknown): Loaded<Value> {
  const url = address(`api/${path}`, query);
  const [loaded, setLoaded] = useState<Loaded<Value> & { url?: string }>({});
  const [served, setServed] = useState<{ url: string; version: unknown }>();
  const [isLoading, setLoading] = useState(false);
  // One request at a time, so that a version that changes faster than the server answers starves nothing.
  useEffect(() => {
    if (isLoading || (served?.url === url && served.version === version)) return;
    setLoading(true);
    setServed({ url, version });
    request<Value>(url)
      .then(
        (value) => setLoaded({ url, value }),
        ({ message }: Error) => setLoaded((old) => ({ ...(old.url === url && old), url, problem: message })),
      )
      .finally(() => setLoading(false));
  }, [url, version, isLoading, served]);
  return loaded.url === url ? loaded : {};
}

export async function request<Value>(url: string, init?: RequestInit): Promise<Value> {
  const response = await fetch(url, init).catch(noAnswer);
  if (response.ok) return response.json().catch(noAnswer);
  const isJson = response.headers.get('Content-Type')?.includes('json');
  throw new Error(isJson ? (await response.json()).message : await response.text());
}

function noAnswer(): never {
  throw new NoAnswer('The server cannot be reached.');
}
