import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { token } from '../bus/subjects.js';

const waitSchema = z.object({ member: z.string(), on: z.array(z.string()) });

/** Whose replies each thinking member waits for. While it waits it takes no other letter, so waits can form a circle. */
export class Waits {
  constructor(private readonly store: Store) {}

  /** Resolves with everyone's waits. Each writes before it reads, so of those who close a circle at once, one sees it. */
  async begin(member: string, peer: string): Promise<Map<string, string[]>> {
    await this.change(member, (on) => [...on, peer]);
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
