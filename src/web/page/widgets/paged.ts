import { useEffect, useRef, useState } from 'preact/hooks';
import { address, type Loaded, type Query, request } from '../requests.js';

export interface Paging<Page> {
  path: string;
  /** Asks for the latest page. The component must be keyed by it. */
  query: Query;
  /** What is added to the query for what follows a page, and for what precedes one. */
  after(page: Page): Query;
  before(page: Page): Query;
  /** The pages to hold once one has followed them. */
  grown(pages: Page[], next: Page): Page[];
}

export interface Paged<Page> extends Loaded<Page[]> {
  loadEarlier(): void;
}

/** Something long that grows at its end, as pages in order. What is new is loaded whenever `version` changes. */
export function usePaged<Page>({ path, query, after, before, grown }: Paging<Page>, version: unknown): Paged<Page> {
  const [loaded, setLoaded] = useState<Loaded<Page[]>>({});
  const state = useRef({ pages: [] as Page[], queue: Promise.resolve(), waiting: new Set<string>() }).current;
  const get = (more: Query): Promise<Page> => request<Page>(address(`api/${path}`, { ...query, ...more }));
  // One request at a time, since each begins where the pages end.
  const inTurn = (kind: string, load: (pages: Page[]) => Promise<Page[]>): void => {
    if (state.waiting.has(kind)) return;
    state.waiting.add(kind);
    state.queue = state.queue.then(async () => {
      state.waiting.delete(kind);
      try {
        state.pages = await load(state.pages);
        setLoaded({ value: state.pages });
      } catch (error) {
        setLoaded((old) => ({ ...old, problem: (error as Error).message }));
      }
    });
  };
  useEffect(() => {
    inTurn('later', async (pages) => {
      const last = pages.at(-1);
      return last ? grown(pages, await get(after(last))) : [await get({})];
    });
  }, [version]);
  const loadEarlier = (): void =>
    inTurn('earlier', async (pages) => (pages[0] ? [await get(before(pages[0])), ...pages] : pages));
  return { ...loaded, loadEarlier };
}
