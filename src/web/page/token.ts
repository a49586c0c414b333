// The token is new at each start of the server, and is stored nowhere. A tab whose token is refused asks the team's
// other tabs, so that one opened at the new address brings them all back.
import { connection } from './connection.js';

/** The same for one team in one checkout, over restarts. */
export const teamKey = document.querySelector<HTMLMetaElement>('meta[name=team]')?.content ?? '';

const tabs = new BroadcastChannel(`troupe ${teamKey}`);

export function token(): string {
  return new URLSearchParams(location.search).get('token') ?? '';
}

export function askForToken(): void {
  tabs.postMessage({});
}

tabs.onmessage = ({ data }: MessageEvent<{ token?: string }>): void => {
  if (data.token === undefined) {
    if (connection.get() === 'live') tabs.postMessage({ token: token() });
  } else if (connection.get() === 'refused')
    history.replaceState(history.state, '', `?${new URLSearchParams({ token: data.token })}${location.hash}`);
};
