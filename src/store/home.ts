import {
  createReadStream,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { ServerFolder } from '../bus/server/folder.js';
import { decodeStored, encodeStored, FORMAT } from '../bus/stored.js';
import { fromToken, token } from '../bus/subjects.js';
import { codeOf, TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { slug } from '../common/slug.js';
import { makeFolder } from '../system/folders.js';
import { type HeldFor, heldFor } from '../workspace/held-for.js';
import { type Location, locateRepository } from '../workspace/locate.js';

/** Where a team lives on this machine. */
export interface Home {
  /** The top of the checkout, or the folder given where there is no repository. */
  root: string;
  repository: Location | undefined;
  stateDir: string;
  /** If it was reached from a folder that `takeover` gave out. */
  held?: HeldFor;
}

const LOOSE_STATE = '.troupe';

export async function findHome(dir: string): Promise<Home> {
  const start = resolve(dir);
  if (!statSync(start, { throwIfNoEntry: false })?.isDirectory()) {
    throw new TroupeError('no-folder', `${start} is not a folder. Give the folder of the repository to work in.`);
  }
  const repository = await locateRepository(start);
  const root = repository?.root ?? start;
  const held = heldFor(root);
  if (held && !existsSync(held.root)) {
    const message = `This folder was taken over from ${held.root}, which is no longer there. Go to the project's folder, or name it with -C.`;
    throw new TroupeError('no-folder', message);
  }
  if (held) return { ...(await findHome(held.root)), held };
  // A team that began before its folder was a repository stays where it is.
  const loose = join(root, LOOSE_STATE);
  return {
    root,
    repository,
    stateDir: repository && !existsSync(loose) ? join(repository.commonDir, 'troupe') : loose,
  };
}

/** For work on files, before anything is started or written. */
export async function requireRepository(dir: string): Promise<void> {
  const { openRepository } = await import('../workspace/repository.js');
  await openRepository(resolve(dir));
}

/** For a command that only reads or steers, so that in the wrong folder it does not begin a team. */
export async function requireTeam(dir: string): Promise<void> {
  const { root, repository, stateDir } = await findHome(dir);
  if (repository || existsSync(stateDir)) return;
  const { SETTINGS_FILE } = await import('../contract/settings.js');
  if (existsSync(join(root, SETTINGS_FILE))) return;
  throw new TroupeError(
    'no-team',
    `${root} is in no git repository, and has no team. Go to your project's folder, or name it with -C.`,
  );
}

/** The name of the folder when it was first asked for, so that moving the folder changes nothing. */
export function defaultTeamName({ root, stateDir, held }: Home): string {
  if (held) return held.team;
  const file = join(stateDir, 'team.json');
  if (!existsSync(file)) {
    mkdirSync(stateDir, { recursive: true });
    writeFileSync(join(stateDir, '.gitignore'), '*\n');
    const draft = `${file}.${process.pid}`;
    try {
      writeFileSync(draft, encodeStored({ name: basename(root) || 'team' }));
      linkSync(draft, file);
    } catch (error) {
      // Another process may have been first.
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft, { force: true });
    }
  }
  return nameIn(file, stateDir);
}

/** Throws if `team.json` is there and cannot be read. */
export function checkTeamFile({ stateDir }: Home): void {
  const file = join(stateDir, 'team.json');
  if (existsSync(file)) nameIn(file, stateDir);
}

function nameIn(file: string, stateDir: string): string {
  const text = readFileSync(file, 'utf8');
  try {
    return decodeStored(file, text, z.object({ name: z.string() })).name;
  } catch (error) {
    if (codeOf(error) === 'newer-format') throw error;
    const stored = new ServerFolder(stateDir).teams();
    const advice =
      stored.length > 0
        ? `For what Troupe's own server has stored, write ${teamFiles(stored)} into it.`
        : `Write ${teamFiles(['NAME'])} into it, with the name that the repository's folder had at first. On a server of your own, the streams' subjects begin with team.NAME, where =002e stands for a dot, and so on.`;
    const message = `${file} is damaged. It holds only the team's name. ${advice}`;
    throw new TroupeError('damaged-record', message, { cause: error });
  }
}

/** For when the default team is about to begin beside others. It is no error, as those may have been named with --team. */
export function warnOfOtherTeams({ stateDir }: Home, name: string, notify: (text: string) => void): void {
  const stored = new ServerFolder(stateDir).teams();
  if (stored.length === 0 || stored.includes(token(name))) return;
  const advice = `To go on with what is stored, write ${teamFiles(stored)} into ${join(stateDir, 'team.json')}, or give that name with --team`;
  notify(`warning: The team ${name} begins empty, and this repository has a team under another name. ${advice}.`);
}

function teamFiles(tokens: string[]): string {
  const files = tokens.map((each) => {
    const name = fromToken(each);
    if (token(name) === each) return encodeStored({ name });
    // A long name's token holds only its beginning.
    const beginning = JSON.stringify(fromToken(each.replace(/(=[0-9a-f]{0,3})?==.*/, '')));
    return `${encodeStored({ name: 'NAME' })}, with the whole name that begins with ${beginning},`;
  });
  return files.join(' or ');
}

/** Once the team is upgraded, so that an older Troupe refuses it before it even starts a server. */
export function stampTeamFile({ stateDir }: Home): void {
  const file = join(stateDir, 'team.json');
  const older = z.object({ name: z.string(), format: z.number().lt(FORMAT) });
  const { name } = (existsSync(file) && older.safeParse(jsonOf(readFileSync(file, 'utf8'))).data) || {};
  if (name === undefined) return;
  writeFileSync(`${file}.${process.pid}`, encodeStored({ name }));
  renameSync(`${file}.${process.pid}`, file);
}

/** The folder for the output of a run's workers and checks; with `task`, of that task's. */
export function logFolder({ stateDir }: Home, run: string, task?: string): string {
  return join(stateDir, 'logs', slug(run), ...(task === undefined ? [] : ['tasks', slug(task)]));
}

export function logFile(home: Home, run: string, name: string, task?: string): string {
  const folder = logFolder(home, run, task);
  makeFolder(folder);
  return join(folder, `${slug(name)}.log`);
}

/** The last `bytes` of a log, and whether there is more before them. */
export async function endOfLog(file: string, bytes: number): Promise<{ text: string; cut: boolean }> {
  const start = Math.max(0, statSync(file).size - bytes);
  return { text: (await createReadStream(file, { start, encoding: 'utf8' }).toArray()).join(''), cut: start > 0 };
}
