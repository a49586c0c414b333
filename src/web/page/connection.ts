import { shared } from './shared.js';

export type Connection = 'connecting' | 'live' | 'lost' | 'refused';

/** How the feed stands. Unless it is live, what the page shows may be out of date. */
export const connection = shared<Connection>('connecting');
