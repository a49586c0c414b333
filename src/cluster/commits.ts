import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { shortHash } from '../common/caps.js';
import { TroupeError } from '../common/errors.js';
import { makeFolder } from '../system/folders.js';
import { landmarks, prerequisites, pushedAmong, RECEIVED } from '../workspace/ancestry.js';
import { Git } from '../workspace/git.js';
import type { Repository } from '../workspace/workspace.js';

const sha = z.string().regex(/^[0-9a-f]{40,64}$/);
const shippedSchema = z.object({
  /** Each is whole for a clone that has its `needs`. */
  bundles: z.array(z.object({ blob: z.string(), needs: z.array(sha) })),
  /** A person made it, so it is on no branch of the team's. */
  byPerson: z.boolean(),
});
const cloneSchema = z.object({ landmarks: z.array(sha), at: z.number() });
const wantSchema = z.object({ commit: sha, landmarks: z.array(sha) });

const CLONES_FORGOTTEN_AFTER_MS = 30 * 24 * 3600 * 1000;
const ASK_TIMEOUT_MS = 15_000;
const MOST_REMEMBERED = 10_000;

/** Carries commits between this clone and the others, as bundles in the object store. */
export class Commits {
  private readonly git: Git;
  private readonly here = new Map<string, Promise<boolean>>();

  constructor(
    private readonly bus: Bus,
    private readonly repository: Repository,
    private readonly clone: string,
    private readonly scratch: string,
  ) {
    this.git = new Git(repository.root);
  }

  /** Tells the other clones what this one has, so that they send only the rest. */
  async introduce(): Promise<void> {
    await this.bus.store.put(`clone.${this.clone}`, { landmarks: await landmarks(this.git), at: Date.now() });
  }

  /** From now on, makes a bundle for any clone that asks for a commit which this one has. */
  serve(): void {
    this.bus.services.serve('commits', wantSchema, async ({ commit, landmarks }) => {
      const needs = await prerequisites(this.git, commit, landmarks);
      if (needs) await this.upload(commit, needs, true);
      return {};
    });
  }

  /** Sends a commit that was just made on parents that have travelled. */
  async sendNew(commit: string, parents: readonly string[]): Promise<void> {
    await this.upload(commit, await Promise.all(parents.map((each) => this.fullName(each))), false);
    this.here.set(commit, Promise.resolve(true));
  }

  /** Sends a person's commit, with as much of its history as each of the other clones lacks. */
  async sendHistory(commit: string): Promise<void> {
    for (const [key, clone] of await this.bus.store.list('clone.*', cloneSchema)) {
      if (key === `clone.${this.clone}` || Date.now() - clone.at > CLONES_FORGOTTEN_AFTER_MS) continue;
      const needs = await prerequisites(this.git, commit, clone.landmarks);
      if (needs) await this.upload(commit, needs, true);
    }
  }

  /** Makes sure that what a revision names is here. A tree is only ever used where it was made. */
  async receive(revision: string): Promise<void> {
    const id = /^[0-9a-f]{40,64}/.exec(revision)?.[0];
    if (!id || (await this.fetch(id)) || (await this.git.attempt(['cat-file', '-e', `${id}^{tree}`])).ok) return;
    await this.bus.services.ask(
      'commits',
      { commit: id, landmarks: await landmarks(this.git) },
      z.object({}),
      ASK_TIMEOUT_MS,
    );
    if (await this.fetch(id)) return;
    throw new TroupeError(
      'missing-commit',
      `The clone ${this.repository.root} lacks the commit ${shortHash(id)}, and no host that has it is running. Fetch it there, or run \`troupe resume\` where it was made.`,
    );
  }

  /** Removes the old bundles of commits that any clone can fetch. Any other may be the only copy. Resolves with their sizes. */
  async removePushed(before: number): Promise<number[]> {
    const { archive, blobs } = this.bus;
    const commitIn = (blob: string): string => blob.split('-')[1] ?? '';
    const old = await blobs.list('bundle-', before);
    const pushed = await pushedAmong(this.git, [...old.keys()].map(commitIn));
    const removed = [...old].filter(([blob]) => pushed.has(commitIn(blob)));
    for (const [blob] of removed) {
      await archive.update(
        keyOf(commitIn(blob)),
        shippedSchema,
        (shipped) => shipped && { ...shipped, bundles: shipped.bundles.filter((each) => each.blob !== blob) },
      );
      await blobs.remove(blob);
    }
    return removed.map(([, size]) => size);
  }

  /** Resolves with whether the commit is here, or could be put together from the stored bundles. */
  private fetch(commit: string): Promise<boolean> {
    const known = this.here.get(commit);
    if (known) return known;
    if (this.here.size > MOST_REMEMBERED) this.here.clear();
    const fetched = this.download(commit);
    const forget = (): boolean => this.here.delete(commit);
    this.here.set(commit, fetched);
    fetched.then((found) => found || forget(), forget);
    return fetched;
  }

  private async download(commit: string): Promise<boolean> {
    if (await this.repository.has(commit)) return true;
    const shipped = await this.bus.archive.getOrConfirm(keyOf(commit), shippedSchema);
    for (const { blob, needs } of shipped?.bundles ?? []) {
      const found = await Promise.all(needs.map((each) => this.fetch(each)));
      if (found.includes(false)) continue;
      await this.withFile(async (file) => {
        await this.bus.blobs.download(blob, file);
        await this.repository.unbundle(file);
      });
      if (shipped?.byPerson) {
        await this.repository.writeRef(`${RECEIVED}/${commit}`, commit);
        await this.introduce();
      }
      return true;
    }
    return false;
  }

  private async upload(commit: string, needs: string[], byPerson: boolean): Promise<void> {
    const { archive, blobs } = this.bus;
    const stored = byPerson ? await archive.get(keyOf(commit), shippedSchema) : undefined;
    if (stored?.value.bundles.some((bundle) => bundle.needs.join() === needs.join())) return;
    const blob = `bundle-${commit}-${randomUUID()}`;
    await this.withFile(async (file) => {
      await this.repository.bundle(commit, needs, file);
      await blobs.upload(blob, file);
    });
    await archive.update(keyOf(commit), shippedSchema, (old) => ({
      bundles: [...(old?.bundles ?? []), { blob, needs }],
      byPerson: old?.byPerson ?? byPerson,
    }));
  }

  private async fullName(revision: string): Promise<string> {
    return sha.safeParse(revision).data ?? this.repository.resolve(revision);
  }

  private async withFile(use: (file: string) => Promise<void>): Promise<void> {
    makeFolder(this.scratch);
    const file = join(this.scratch, randomUUID());
    await use(file).finally(() => rm(file, { force: true }));
  }
}

function keyOf(commit: string): string {
  return `commit.${commit}`;
}
