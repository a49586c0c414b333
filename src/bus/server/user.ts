import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { atExit } from '../../system/at-exit.js';
import { blockUntil } from '../../system/block.js';
import { pruneClaims } from '../../system/claims.js';
import { folderGone } from '../../system/folders.js';
import { isAlive, newClaim, type ProcessIdentity } from '../../system/identity.js';
import { tryLock, withLock } from '../../system/lock.js';
import { findServer } from './binary.js';
import { checkBlocks } from './blocks.js';
import type { ReadyServer, ServerFolder } from './folder.js';
import { launchServer } from './launch.js';
import { renewed } from './renew.js';
import { killServer, stopServer, stopServerNow } from './stop.js';

const EXIT_LOCK_MS = 3000;

/** The locks that this process holds. An exit that interrupts their holder must not wait for them. */
const heldHere = new Set<string>();

/** One claim on a team's server. Whoever starts or stops the server holds the folder's lock. */
export class ServerUser {
  readonly #claim = newClaim();
  readonly #cancelExitDuty = atExit(() => this.#leaveNow());
  #last: ReadyServer | undefined;
  #leaving: Promise<void> | undefined;

  constructor(
    private readonly folder: ServerFolder,
    private readonly notify?: (text: string) => void,
  ) {}

  async join(): Promise<ReadyServer> {
    try {
      mkdirSync(this.folder.path, { recursive: true, mode: 0o700 });
      return await this.#locked(() => {
        mkdirSync(this.folder.users(), { recursive: true });
        writeFileSync(join(this.folder.users(), this.#claim), '');
        return this.#ensureRunning();
      });
    } catch (error) {
      await this.leave();
      throw this.#explained(error);
    }
  }

  async revive(): Promise<ReadyServer> {
    this.#assertJoined();
    try {
      return await this.#locked(() => {
        this.#assertJoined();
        return this.#ensureRunning();
      });
    } catch (error) {
      throw this.#explained(error);
    }
  }

  leave(): Promise<void> {
    this.#leaving ??= this.#leave().finally(this.#cancelExitDuty);
    return this.#leaving;
  }

  async #leave(): Promise<void> {
    const depart = async (): Promise<void> => {
      const server = this.#withdraw();
      if (!server) return;
      await stopServer(server);
      this.#forget(server);
    };
    // A full disk has no room for the lock, and must not keep the server running.
    await (this.#isClaimed() ? this.#locked(depart).catch(depart) : depart());
  }

  #leaveNow(): void {
    let unlock: (() => void) | undefined;
    const acquire = (): boolean => {
      try {
        unlock = tryLock(this.folder.lock);
        return unlock !== undefined;
      } catch {
        return true;
      }
    };
    if (this.#isClaimed() && !heldHere.has(this.folder.lock) && !blockUntil(acquire, EXIT_LOCK_MS)) return;
    const server = this.#withdraw();
    if (server) {
      stopServerNow(server);
      this.#forget(server);
    }
    unlock?.();
  }

  async #ensureRunning(): Promise<ReadyServer> {
    this.#last = this.folder.running() ?? (await this.#replace());
    return this.#last;
  }

  async #replace(): Promise<ReadyServer> {
    const recorded = this.folder.read();
    // If it lives, its starter died early or its folder has moved. A gentle stop may write to the old place.
    if (recorded) killServer(recorded.server);
    else if (!this.#last || isAlive(this.#last.server)) this.folder.requireNoStray();
    checkBlocks(this.folder, this.notify);
    const found = await findServer(this.notify);
    return launchServer(
      this.folder,
      // Work waits for a server that died under it, so that one is started again with no download.
      this.#last ? found : await renewed(found, this.notify),
      recorded?.port ? recorded : (this.#last ?? recorded),
    );
  }

  /** Gives up the claim, and returns the server if it now has no user. */
  #withdraw(): ProcessIdentity | undefined {
    // A claim that vanished went with its folder, and then the server can store nothing for anyone.
    if (!this.#isClaimed()) return this.#last?.server;
    rmSync(join(this.folder.users(), this.#claim));
    if (pruneClaims(this.folder.users()).length === 0) return (this.folder.read() ?? this.#last)?.server;
    this.#last = undefined;
    return undefined;
  }

  #forget(server: ProcessIdentity): void {
    if (this.folder.read()?.server.pid === server.pid) this.folder.forget();
  }

  #locked<T>(fn: () => Promise<T>): Promise<T> {
    const { lock } = this.folder;
    return withLock(lock, async () => {
      heldHere.add(lock);
      try {
        return await fn();
      } finally {
        heldHere.delete(lock);
      }
    });
  }

  #isClaimed(): boolean {
    return existsSync(this.folder.path) && existsSync(join(this.folder.users(), this.#claim));
  }

  #assertJoined(): void {
    if (this.#leaving) throw new TroupeError('server-left', 'This team is closed; open it again to use its server.');
    if (!this.#isClaimed()) throw folderGone(this.folder.path);
  }

  #explained(error: unknown): unknown {
    if (error instanceof TroupeError || !codeOf(error)) return error;
    const message = `Cannot keep the server's files in ${this.folder.path} (${messageOf(error)}); check that it is a folder that you can write to, on a disk with free space.`;
    return new TroupeError('server-failed', message, { cause: error });
  }
}
