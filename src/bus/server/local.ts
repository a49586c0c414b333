import { resolve } from 'node:path';
import { type ReadyServer, ServerFolder } from './folder.js';
import { ServerUser } from './user.js';

export interface ServerAddress {
  url: string;
  token: string;
}

export interface LocalServer extends ServerAddress {
  version: string;
  folder: ServerFolder;
  /** The last to leave stops the server, and waits for it to end. Leaving twice does no harm. */
  leave(): Promise<void>;
  /** Starts the server again if it has died, with the same secret and if possible the same port. */
  revive(): Promise<ServerAddress>;
}

/** Attaches to the server of the team whose state folder is `dir`, and starts it if none runs. */
export async function joinLocalServer(
  dir: string,
  options: { notify?: (text: string) => void } = {},
): Promise<LocalServer> {
  const folder = new ServerFolder(resolve(dir));
  const user = new ServerUser(folder, options.notify);
  const joined = await user.join();
  const local: LocalServer = {
    ...addressOf(joined),
    version: joined.version,
    folder,
    leave: () => user.leave(),
    async revive() {
      const revived = await user.revive();
      Object.assign(local, addressOf(revived), { version: revived.version });
      return addressOf(revived);
    },
  };
  return local;
}

export function runningLocalServer(dir: string): ServerAddress | undefined {
  const running = new ServerFolder(resolve(dir)).running();
  return running && addressOf(running);
}

function addressOf({ port, token }: ReadyServer): ServerAddress {
  return { url: `nats://127.0.0.1:${port}`, token };
}
