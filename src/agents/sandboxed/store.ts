// In a sandbox, a program's store of conversations is a folder that holds one, among those that Troupe keeps. So it
// reads none of the user's, and what it writes reaches the user's store only when they take the task over.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { slug } from '../../common/slug.js';
import { removeLinks, removeTree, walk } from '../../workspace/files.js';
import type { Keeping } from '../agent.js';
import { textLeftIn } from './left-files.js';

/** Claude Code and Codex name a conversation's record for its id. */
const RECORD_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export interface Kept {
  id: string;
  dir: string;
}

export function storeOf({ id, dir }: Kept): string {
  return join(dir, `${slug(id)}.store`);
}

/** The store of one call. It takes its conversation's name as soon as that is known, and so outlasts a crash. */
export class Store {
  private isNamed: boolean;
  path: string;

  constructor(private readonly keep: Keeping) {
    const { dir, resume } = keep;
    const known = resume && storeOf({ dir, id: resume.id });
    mkdirSync(known ?? dir, { recursive: true, mode: 0o700 });
    this.path = known ?? mkdtempSync(join(dir, 'new-'));
    this.isNamed = known !== undefined;
  }

  /** A person may have gone on in the conversation, in `users`, or it began there with no sandbox. */
  async catchUp(users: string): Promise<void> {
    const id = this.keep.resume?.id;
    if (!id) return;
    await removeLinks(this.path);
    const [theirs, own] = [recordIn(users, id), recordIn(this.path, id)];
    if (theirs) copyIfNewer(join(users, theirs), join(this.path, own ?? theirs));
  }

  name(id: string): void {
    const path = storeOf({ dir: this.keep.dir, id });
    if (existsSync(path)) return;
    renameSync(this.path, path);
    this.path = path;
    this.isNamed = true;
  }

  async close(hide: (text: string) => string): Promise<void> {
    if (!this.isNamed) return removeTree(this.path);
    await removeLinks(this.path);
    await walk(this.path, (file) => {
      const text = /\.(jsonl?|txt)$/.test(file) ? textLeftIn(this.path, file) : undefined;
      if (text && hide(text) !== text) writeFileSync(join(this.path, file), hide(text));
      return true;
    });
  }
}

/** Puts a conversation's record into the user's own store, at the path that `placeFor` makes of the one it has. */
export async function handOver(
  kept: Kept,
  users: string,
  placeFor: (path: string) => string,
  edit?: (record: string) => string,
): Promise<void> {
  const store = storeOf(kept);
  await removeLinks(store);
  const own = recordIn(store, kept.id);
  if (own) copyIfNewer(join(store, own), join(users, recordIn(users, kept.id) ?? placeFor(own)), edit);
}

/** The latest, relative to the store. */
function recordIn(store: string, id: string): string | undefined {
  const found = RECORD_ID.test(id) ? globSync(`**/*${id}.jsonl`, { cwd: store, followSymbolicLinks: false }) : [];
  return found.sort((a, b) => changedAt(join(store, b)) - changedAt(join(store, a)))[0];
}

function copyIfNewer(from: string, to: string, edit?: (text: string) => string): void {
  if (changedAt(from) <= changedAt(to)) return;
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  if (edit) writeFileSync(to, edit(readFileSync(from, 'utf8')), { mode: 0o600 });
  else copyFileSync(from, to);
}

function changedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
