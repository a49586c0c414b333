import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { token } from '../bus/subjects.js';
import { TroupeError } from '../common/errors.js';
import { didYouMean } from '../common/nearest.js';
import { memberSchema } from '../contract/model.js';
import { afterMoves, type Moves } from '../contract/paths/holders.js';
import { migrating } from '../machines/migrations/migrate.js';

export const BUILT_IN_MEMBER = 'member';
/** The "machine" of a member that is a program of its own, and reads its inbox itself. */
export const OUTSIDE_MEMBER = 'troupe.outside';

/** What is known of a remote member's agent. It is only shown: a call takes its address from troupe.yaml. */
const contactSchema = z.object({
  url: z.string().optional(),
  /** The domain that a person wrote, and the one in its card. */
  written: z.string().optional(),
  description: z.string().optional(),
  /** When its card was last asked for, and why it could not be asked then. */
  at: z.number().optional(),
  problem: z.string().optional(),
  /** Why its last letter got no answer. */
  fault: z.string().optional(),
});
export type Contact = z.infer<typeof contactSchema>;

export const rosterEntrySchema = migrating(
  'member',
  memberSchema.extend({
    machine: z.string(),
    /** What its machine starts with. */
    input: z.unknown().optional(),
    gained: z.array(z.string()).optional(),
    ceded: z.array(z.string()).optional(),
    contact: contactSchema.optional(),
  }),
);
export type RosterEntry = z.infer<typeof rosterEntrySchema>;

const ROSTER = 'roster.*';

/** The team's members. One is never removed, so its name always means the same member. */
export class Roster {
  /** What `list` has read, up to a revision. Every run lists the team, and a team can be large. */
  private readonly listed = new Map<string, RosterEntry>();
  private revision = 0;

  constructor(private readonly store: Store) {}

  /** Mail for a member that is not found is set aside, so that answer must not be outdated. */
  get(name: string): Promise<RosterEntry | undefined> {
    return this.store.getOrConfirm(keyOf(name), rosterEntrySchema);
  }

  async require(name: string): Promise<RosterEntry> {
    const entry = await this.get(name);
    if (entry) return entry;
    throw new TroupeError('unknown-member', await this.explainMissing(name));
  }

  async list(): Promise<RosterEntry[]> {
    for (const { value, revision } of await this.store.changes(ROSTER, rosterEntrySchema, this.revision)) {
      if (!value || revision <= this.revision) continue;
      this.listed.set(value.name, value);
      this.revision = revision;
    }
    return [...this.listed.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Adds a member, or gives one that exists the domain, paths and agent that are named. Its machine stays. */
  async enrol(
    member: Pick<RosterEntry, 'name'> & Partial<RosterEntry>,
  ): Promise<{ entry: RosterEntry; changed: boolean }> {
    const known = this.listed.get(member.name);
    if (known && Object.keys(member).length === 1) return { entry: known, changed: false };
    let changed = false;
    const { name, machine = BUILT_IN_MEMBER, input } = member;
    const fresh: RosterEntry = { name, machine, input, paths: [] };
    const entry = await this.store.update(keyOf(name), rosterEntrySchema, (old) => {
      changed = false;
      // A program outside that asks for a name which is taken has no say in that member's entry.
      if (old && machine === OUTSIDE_MEMBER && old.machine !== machine) return undefined;
      const next = old ? revised(old, member) : (revised(fresh, member) ?? fresh);
      changed = next !== undefined;
      return next;
    });
    return { entry: entry ?? fresh, changed };
  }

  /** `next` is undefined where that changed nothing. */
  async revise(
    name: string,
    change: (old: RosterEntry | undefined) => RosterEntry | undefined,
  ): Promise<{ old?: RosterEntry; next?: RosterEntry }> {
    let result = {};
    await this.store.update(keyOf(name), rosterEntrySchema, (old) => {
      const changed = change(old);
      const next = isDeepStrictEqual(asStored(old), asStored(changed)) ? undefined : changed;
      result = { old, next };
      return next;
    });
    return result;
  }

  async recordMove(name: string, path: string, way: keyof Moves): Promise<void> {
    await this.store.update(keyOf(name), rosterEntrySchema, (entry) => {
      if (!entry || entry.isRemote) return undefined;
      const others = (paths: string[] = []): string[] => paths.filter((other) => other !== path);
      const moves = { gained: others(entry.gained), ceded: others(entry.ceded) };
      moves[way].push(path);
      return { ...entry, ...moves, paths: afterMoves(entry.paths, moves) };
    });
  }

  async explainMissing(name: string): Promise<string> {
    const names = (await this.list()).map((entry) => entry.name);
    const advice = didYouMean(name, [...names, 'leader']) || ' `troupe members` lists the team.';
    return `There is no member named ${JSON.stringify(name)}.${advice}`;
  }
}

/** An entry with the domain, paths and agent that are named, or undefined if it has them already or is remote. */
export function revised(old: RosterEntry, member: Partial<RosterEntry>): RosterEntry | undefined {
  if (old.isRemote) return undefined;
  const { domain = old.domain, agent = old.agent } = member;
  const paths = afterMoves(member.paths ?? old.paths, old);
  const isSame = domain === old.domain && agent === old.agent && paths.join('\0') === old.paths.join('\0');
  return isSame ? undefined : { ...old, domain, paths, agent };
}

function asStored(entry: RosterEntry | undefined): unknown {
  return entry && JSON.parse(JSON.stringify(entry));
}

function keyOf(name: string): string {
  return `roster.${token(name)}`;
}
