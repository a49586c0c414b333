// Keeps a feed open, and says how it stands.
import type { Change } from '../protocol.js';
import { address, Refusal, request } from './requests.js';
import { askForToken } from './token.js';

const RETRY_MS = 1000;
// The server speaks every two seconds, if only to say that nothing has changed.
const SILENCE_MS = 15_000;

interface Listener {
  /** `unknownRun` says why the feed follows the latest run, and not the one that was asked for. */
  onChange(change: Change, unknownRun: string | undefined): void;
  onDown(how: 'lost' | 'refused'): void;
}

/** Until what it returns is called. */
export function followFeed(run: string | undefined, { onChange, onDown }: Listener): () => void {
  let attempt = new AbortController();
  let timer: number | undefined;
  const after = (ms: number, next: () => void): void => {
    clearTimeout(timer);
    timer = window.setTimeout(next, ms);
  };
  const lose = (how: 'lost' | 'refused' = 'lost'): void => {
    attempt.abort();
    onDown(how);
    if (how === 'refused') askForToken();
    after(RETRY_MS, connect);
  };
  const listen = (unknownRun?: string): void => {
    const { signal } = attempt;
    const socket = new WebSocket(`ws://${location.host}/${address('api/feed/socket', unknownRun ? {} : { run })}`);
    const onMessage = ({ data }: MessageEvent<string>): void => {
      after(SILENCE_MS, lose);
      if (data !== '{}') onChange(JSON.parse(data), unknownRun);
    };
    socket.addEventListener('message', onMessage, { signal });
    socket.addEventListener('close', () => lose(), { signal });
    signal.addEventListener('abort', () => socket.close());
  };
  // This also spares Firefox failed sockets, after each of which it waits longer to open the next.
  const connect = async (): Promise<void> => {
    attempt = new AbortController();
    const { signal } = attempt;
    after(SILENCE_MS, lose);
    const fault = await request(address('api/feed/check', { run }), { signal }).then(
      () => undefined,
      (error: Error) => error,
    );
    if (signal.aborted) return;
    if (!fault) listen();
    else if (!(fault instanceof Refusal) || fault.status >= 500) lose();
    else if (fault.status === 401 || fault.status === 403) lose('refused');
    else listen(fault.message);
  };
  void connect();
  return () => {
    clearTimeout(timer);
    attempt.abort();
  };
}
