// What is stored for members that think about their mail: their letters, whom they wait for, and what it has cost.

import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { token } from '../bus/subjects.js';
import { totalOf, type Usage, usageSchema } from '../common/usage.js';
import { migrating } from '../machines/migrations/migrate.js';
import { type Letter, letterSchema } from '../machines/talk/letter.js';

/** The letters that wait for one member, by their number, and those that wait for a person, by the question's id. */
export class Letters {
  constructor(
    private readonly store: Store,
    private readonly member: string,
  ) {}

  put(place: number | string, letter: Letter): Promise<void> {
    return this.store.put(this.keyOf(place), letter);
  }

  async get(place: number | string): Promise<Letter | undefined> {
    return (await this.store.confirm(this.keyOf(place), migrating('letter', letterSchema))).value;
  }

  /** As `get`, for a reader who can bear to be a moment behind. */
  async peek(place: number): Promise<Letter | undefined> {
    return (await this.store.get(this.keyOf(place), migrating('letter', letterSchema)))?.value;
  }

  remove(place: number | string): Promise<void> {
    return this.store.remove(this.keyOf(place));
  }

  private keyOf(place: number | string): string {
    return `letter.${token(this.member)}.${typeof place === 'number' ? place : `asked-${token(place)}`}`;
  }
}

/** The tokens of the members for whom a letter is stored. */
export async function holdersOfLetters(store: Store): Promise<Set<string | undefined>> {
  return new Set([...(await store.list('letter.>', z.object({}))).keys()].map((key) => key.split('.')[1]));
}

const waitSchema = z.object({ member: z.string(), on: z.array(z.string()) });

/** Whose replies each thinking member waits for. While it waits it takes no other letter, so waits can form a circle. */
export class Waits {
  constructor(private readonly store: Store) {}

  /** Resolves with everyone's waits. Each writes before it reads, so of those who close a circle at once, one sees it. */
  async begin(member: string, peer: string): Promise<Map<string, string[]>> {
    await this.change(member, (on) => [...on, peer]);
    return this.all();
  }

  async all(): Promise<Map<string, string[]>> {
    return new Map([...(await this.store.list('wait.*', waitSchema)).values()].map(({ member, on }) => [member, on]));
  }

  end(member: string, peer: string): Promise<void> {
    return this.change(member, (on) => on.filter((_, at) => at !== on.indexOf(peer)));
  }

  clear(member: string): Promise<void> {
    return this.change(member, () => []);
  }

  private async change(member: string, change: (on: string[]) => string[]): Promise<void> {
    await this.store.update(`wait.${token(member)}`, waitSchema, (old) => ({ member, on: change(old?.on ?? []) }));
  }
}

const costSchema = z.object({ member: z.string(), usage: usageSchema, lastJob: z.string() });

/** What each member has spent on thinking about its mail. What its tasks cost is in their runs. */
export class ThinkingCosts {
  constructor(private readonly store: Store) {}

  /** A member has one thought at a time, so a job that is repeated is the last one. */
  async add(member: string, job: string, spent: Usage): Promise<void> {
    await this.store.update(`cost.${token(member)}`, costSchema, (old) =>
      old?.lastJob === job ? undefined : { member, usage: totalOf([old ?? [], { usage: spent }].flat()), lastJob: job },
    );
  }

  async byMember(): Promise<Map<string, Usage>> {
    const costs = await this.store.list('cost.*', costSchema);
    return new Map([...costs.values()].map(({ member, usage }) => [member, usage]));
  }
}
