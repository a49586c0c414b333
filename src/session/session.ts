import { z } from 'zod';
import { Sender } from '../actors/sender.js';
import { Bus } from '../bus/bus.js';
import { joinLocalServer, type LocalServer } from '../bus/server/local.js';
import type { SharedFiles } from '../cluster/shared-files.js';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { defaultTeamName, findHome, type Home, stampTeamFile, warnOfOtherTeams } from '../store/home.js';
import { Roster } from '../store/roster.js';
import { requireSpace } from '../system/disk.js';
import { watchFolders } from '../system/folders.js';
import type { Environment } from '../system/process.js';
import { overheard } from './overhear.js';
import { upgradeTeam } from './upgrade.js';

export interface SessionOptions {
  /** A folder in the repository. The default is the current one. */
  dir?: string;
  /** The default is the name of the repository's folder. */
  name?: string;
  /** An existing server or cluster. The default is `TROUPE_NATS_URL`, or else a server of Troupe's own. */
  nats?: string;
  /** Where settings and keys are read, and what workers inherit. The default is the process's. */
  env?: Environment;
  /** Gets sentences for a person, such as warnings. The default prints them on standard error. */
  notify?: (text: string) => void;
}

/** One process's connection to a team. It hosts nothing, and so wakes nobody. */
export interface Session {
  home: Home;
  name: string;
  bus: Bus;
  sender: Sender;
  roster: Roster;
  /** Only on a server that other machines may reach. */
  sharedFiles?: SharedFiles;
  env: Environment;
  notify(text: string): void;
  close(): Promise<void>;
}

export async function openSession(options: SessionOptions): Promise<Session> {
  const { env = process.env } = options;
  const notify = overheard(options.notify ?? ((text): void => console.warn(printable(text))));
  const home = await findHome(options.dir ?? '.');
  const name = options.name ?? defaultTeamName(home);
  if (name === '') throw new TroupeError('bad-name', "A team's name cannot be empty.");
  const url = options.nats || env.TROUPE_NATS_URL;
  const replicas = replicasOf(env);
  if (!url && options.name === undefined) warnOfOtherTeams(home, name, notify);
  const local = url ? undefined : await joinLocalServer(home.stateDir, { notify });
  try {
    const link = local
      ? { ...localLink(local), folder: local.folder, diagnose: () => requireSpace(home.stateDir) }
      : { url: url ?? '', env, replicas };
    const bus = await Bus.open({ ...link, team: name, notify });
    const sharedFiles = await makeReady(bus, home, notify, local !== undefined);
    const stopWatching = watchFolders([home.root, home.stateDir], (error) => bus.fail(error));
    const close = (): Promise<void> => bus.close().finally(stopWatching).finally(local?.leave);
    return { home, name, bus, sender: new Sender(bus), roster: new Roster(bus.store), sharedFiles, env, notify, close };
  } catch (error) {
    await local?.leave();
    throw error;
  }
}

/** Upgrades the team if need be. On a server that other machines may reach, resolves with the files that they share. */
async function makeReady(
  bus: Bus,
  home: Home,
  notify: Session['notify'],
  isLocal: boolean,
): Promise<SharedFiles | undefined> {
  try {
    await upgradeTeam(bus);
    if (isLocal) return void stampTeamFile(home);
    return await (await import('../cluster/shared-files.js')).SharedFiles.open(bus, home, notify);
  } catch (error) {
    await bus.close();
    throw error;
  }
}

function localLink(local: LocalServer): { url: string; env: Environment; revive(): Promise<void> } {
  const { url, token } = local;
  const revive = async (): Promise<void> => {
    if ((await local.revive()).url === url) return;
    throw new TroupeError(
      'nats-moved',
      'The NATS server died, and its port was taken. Run `troupe resume`; nothing that was stored is lost.',
    );
  };
  return { url, env: { NATS_TOKEN: token }, revive };
}

function replicasOf({ TROUPE_REPLICAS: typed }: Environment): number | undefined {
  const replicas = z.coerce.number().int().min(1).max(5).safeParse(typed);
  if (!typed || replicas.success) return replicas.data;
  throw new TroupeError('bad-setting', `TROUPE_REPLICAS is "${typed}". Give a number from 1 to 5.`);
}
