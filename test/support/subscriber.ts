import { EventEmitter, once } from 'node:events';
import { connect } from 'nats';
import { onTestFinished } from 'vitest';
import { reachTeam } from '../../src/team/wire/reach.js';
import type { World } from './world.js';

/** A plain NATS client that listens on `team.>` of a running team. */
export async function subscriber({ dir, env }: World) {
  const { NATS_URL, TROUPE_SUBJECT: prefix } = await reachTeam({ dir, env });
  const url = new URL(NATS_URL);
  const nc = await connect({ servers: url.host, token: url.username, reconnect: false });
  onTestFinished(() => nc.close());
  const heard = [];
  const news = new EventEmitter().setMaxListeners(0);
  nc.subscribe('team.>', {
    callback(_, message) {
      try {
        heard.push({ subject: message.subject, ...message.json<object>() });
      } catch {
        heard.push({ subject: message.subject, text: message.string() });
      }
      news.emit('heard');
    },
  });
  await nc.flush();
  return {
    nc,
    prefix,
    heard,
    /** Resolves with the first message, past or to come, that fits. */
    async hears(fits: (message) => boolean) {
      while (!heard.some(fits)) await once(news, 'heard');
      return heard.find(fits);
    },
  };
}
