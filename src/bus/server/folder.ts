import {
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../../common/errors.js';
import { jsonOf } from '../../common/json.js';
import { digest } from '../../common/slug.js';
import { identify, isAlive, ProcessIdentity } from '../../system/identity.js';

const ServerRecord = z.object({
  server: ProcessIdentity,
  version: z.string(),
  token: z.string(),
  /** Missing until the server is ready. */
  port: z.number().optional(),
  /** The folder as it was at the start: a moved one keeps its inode, and a copy does not. */
  home: z.object({ path: z.string(), inode: z.string() }),
});
export type ServerRecord = z.infer<typeof ServerRecord>;
export type ReadyServer = ServerRecord & { port: number };

/** The part of a team's state folder that belongs to its server. */
export class ServerFolder {
  readonly path: string;
  readonly lock: string;
  readonly config: string;
  readonly log: string;
  /** All that the server stores, and in that the folder of each stream's folder. */
  readonly store: string;
  readonly streams: string;
  /** Lists the streams' files that were sound at the last start. */
  readonly soundBlocks: string;
  readonly #record: string;

  constructor(stateDir: string) {
    this.path = join(stateDir, 'nats');
    this.lock = join(this.path, 'lock');
    this.config = join(this.path, 'nats.conf');
    this.log = join(this.path, 'server.log');
    this.store = join(this.path, 'jetstream');
    this.streams = join(this.store, '$G', 'streams');
    this.soundBlocks = join(this.path, 'sound-blocks');
    this.#record = join(this.path, 'server.json');
  }

  /** Holds a claim for each user of the server. Its name keeps the users of a copy apart from the original's. */
  users(): string {
    return join(this.path, `users-${digest(this.home().path, 8)}`);
  }

  home(): ServerRecord['home'] {
    const { dev, ino } = statSync(this.path, { bigint: true });
    return { path: realpathSync.native(this.path), inode: `${dev}:${ino}` };
  }

  /** The tokens of the teams that are stored here. A stream's name only hints at its team's, but its subjects hold it. */
  teams(): string[] {
    const names = (existsSync(this.streams) ? readdirSync(this.streams) : []).flatMap((stream) => {
      const meta = join(this.streams, stream, 'meta.inf');
      return (existsSync(meta) && /"(?:team|troupe)\.([^."]+)\./.exec(readFileSync(meta, 'utf8'))?.[1]) || [];
    });
    return [...new Set(names)];
  }

  /** The record of this folder's server. One that came along in a copy of another folder does not count. */
  read(): ServerRecord | undefined {
    try {
      const record = ServerRecord.parse(JSON.parse(readFileSync(this.#record, 'utf8')));
      const { path, inode } = this.home();
      return record.home.path === path || record.home.inode === inode ? record : undefined;
    } catch {
      return undefined;
    }
  }

  /** The server, if it is alive, ready, and still stores its data here. */
  running(): ReadyServer | undefined {
    const record = this.read();
    if (record?.port === undefined || record.home.path !== this.home().path) return undefined;
    return isAlive(record.server) ? { ...record, port: record.port } : undefined;
  }

  /** Throws if the record is damaged and its server may still run, since two servers would ruin one store. */
  requireNoStray(): void {
    if (!existsSync(this.#record) || !existsSync(this.log)) return;
    if (ServerRecord.safeParse(jsonOf(readFileSync(this.#record, 'utf8'))).success) return;
    const pid = /^\[(\d+)\]/.exec(readFileSync(this.log, 'utf8'))?.[1];
    if (!pid || !identify(Number(pid))) return;
    const advice = `End the team's other commands, and that process if it is a nats-server. Then delete the file; it holds none of the team's data`;
    const message = `${this.#record} is damaged, and process ${pid} may be the server that it named. ${advice}.`;
    throw new TroupeError('damaged-record', message);
  }

  write(record: ServerRecord): void {
    writeFileSync(`${this.#record}.new`, JSON.stringify(record), { mode: 0o600 });
    renameSync(`${this.#record}.new`, this.#record);
  }

  /** Removes the files that hold the secret. */
  forget(): void {
    for (const file of [this.#record, this.config]) rmSync(file, { force: true });
  }
}
