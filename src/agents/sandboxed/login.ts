// A program in a sandbox has a copy of its login. The user's file cannot be mounted: it may hold other logins, a rename
// outside would take the mount away, and an entry that was added to it could make the program fetch settings to run.
import { randomUUID } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { codeOf } from '../../common/errors.js';
import { jsonOf } from '../../common/json.js';
import { follow } from '../../sandbox/mounts.js';
import { textAt } from '../../workspace/files.js';
import type { OwnFolder } from '../agent.js';
import { textLeftIn } from './left-files.js';

const LOOK_EVERY_MS = 100;
const MOST_BYTES = 1024 * 1024;
/** Programs refresh a token this long before it ends. */
const MARGIN_MS = 5 * 60_000;
const LONGEST_TURN_MS = 15_000;
/** All that a refresh changes, in the files of the four programs. */
const REFRESHED = /^((access|refresh|id)(_token|Token)?|expires(At)?|refreshTokenExpiresAt|expiry_date|last_refresh)$/;
const TOKEN = /^(access|refresh)(_token|Token)?$/;

const entriesSchema = z.record(z.string(), z.unknown());
type Entries = z.infer<typeof entriesSchema>;

/** By file, the end of the last call's turn to refresh it. */
const turns = new Map<string, Promise<unknown>>();

/** Keeps the copy in `standIn` and the user's file alike: whichever is refreshed, the other gets the new tokens. */
export class LoginCopy {
  private readonly file: string;
  /** What both had when they were last alike. */
  private shared: Entries | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly turn = new AbortController();

  constructor(
    folder: string,
    private readonly standIn: string,
    private readonly login: NonNullable<OwnFolder['login']>,
  ) {
    this.file = follow(join(folder, login.name));
  }

  /** A refresh token may serve only once. So of the calls that start with a login that has run out, one goes first. */
  async open(signal: AbortSignal): Promise<void> {
    if (hasRunOut(this.ownPartOf(this.users()))) {
      const before = turns.get(this.file);
      const mine = Promise.resolve(before).then(() => pause(LONGEST_TURN_MS, this.turn.signal));
      turns.set(this.file, mine);
      const hasStopped = pause(2 ** 30, AbortSignal.any([signal, this.turn.signal]));
      await Promise.race([before, hasStopped]);
      if (!hasRunOut(this.ownPartOf(this.users()))) this.giveWay();
    }
    this.compare();
    this.timer = setInterval(() => this.tryToCompare(), LOOK_EVERY_MS);
  }

  /** Lets the next call start. */
  giveWay(): void {
    this.turn.abort();
  }

  close(): void {
    clearInterval(this.timer);
    this.tryToCompare();
    this.giveWay();
  }

  /** A file that cannot be written now is tried again at the next look. */
  private tryToCompare(): void {
    try {
      this.compare();
    } catch {}
  }

  private compare(): void {
    const users = this.users();
    if (!users) return;
    const own = this.ownPartOf(users);
    const copy = entriesIn(textLeftIn(this.standIn, this.login.name, MOST_BYTES)) ?? {};
    const { shared } = this;
    const isChangedOutside = !isDeepStrictEqual(own, shared);
    // The user's program empties a token that it spent second. The copy then has the only one that serves.
    const isCopyAhead = !isChangedOutside || (shared && hasNewToken(copy, shared) && !hasNewToken(own, shared));
    const latest = isCopyAhead ? withTokensOf(own, copy) : own;
    if (!isDeepStrictEqual(latest, own)) {
      writeUsers(this.file, JSON.stringify({ ...users, ...latest }, null, 2));
      this.giveWay();
    }
    if (isChangedOutside) writePrivately(join(this.standIn, this.login.name), JSON.stringify(latest));
    this.shared = latest;
  }

  private users(): Entries | undefined {
    return entriesIn(textAt(this.file));
  }

  private ownPartOf(all: Entries = {}): Entries {
    return Object.fromEntries(Object.entries(all).filter(([name]) => this.login.entries?.includes(name) ?? true));
  }
}

function entriesIn(text = ''): Entries | undefined {
  return entriesSchema.safeParse(jsonOf(text)).data;
}

/** No entry comes or goes, and none is emptied, as a program does whose refresh came second. */
function withTokensOf(old: Entries, fresh: Entries): Entries {
  return Object.fromEntries(
    Object.entries(old).map(([name, value]) => {
      const inner = entriesSchema.safeParse(value).data;
      if (inner) return [name, withTokensOf(inner, entriesSchema.safeParse(fresh[name]).data ?? {})];
      const isRefreshed = REFRESHED.test(name) && fresh[name] && value !== null && typeof fresh[name] === typeof value;
      return [name, isRefreshed ? fresh[name] : value];
    }),
  );
}

function tokensIn(login: Entries): unknown[] {
  return Object.entries(login).flatMap(([name, value]) => {
    const inner = entriesSchema.safeParse(value).data;
    return inner ? tokensIn(inner) : TOKEN.test(name) ? [value] : [];
  });
}

function hasNewToken(login: Entries, old: Entries): boolean {
  const known = tokensIn(old);
  return tokensIn(login).some((token) => token && !known.includes(token));
}

function hasRunOut(login: Entries): boolean {
  return Object.entries(login).some(([name, value]) => {
    const inner = entriesSchema.safeParse(value).data;
    if (inner) return hasRunOut(inner);
    const end = name === 'access_token' ? endOfJwt(String(value)) : /^expires(At)?$/.test(name) && Number(value);
    return Boolean(end) && Number(end) < Date.now() + MARGIN_MS;
  });
}

function endOfJwt(token: string): number {
  return Number(entriesIn(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString())?.exp) * 1000;
}

/** A file that is mounted by itself, as into a container, can be written but not replaced. */
function writeUsers(file: string, text: string): void {
  try {
    writePrivately(file, text);
  } catch (error) {
    // On a full disk, writing in place would empty it.
    if (!['EBUSY', 'EACCES', 'EROFS'].includes(codeOf(error) ?? '')) throw error;
    writeFileSync(file, text);
  }
}

/** It follows no link, at either name. */
function writePrivately(file: string, text: string): void {
  const fresh = `${file}.${randomUUID()}`;
  try {
    writeFileSync(fresh, text, { flag: 'wx', mode: 0o600 });
    renameSync(fresh, file);
  } finally {
    rmSync(fresh, { force: true });
  }
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
