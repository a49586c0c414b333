import type { Store } from '../bus/store.js';
import { token } from '../bus/subjects.js';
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
    return (await this.store.get(this.keyOf(place), migrating('letter', letterSchema)))?.value;
  }

  remove(place: number | string): Promise<void> {
    return this.store.remove(this.keyOf(place));
  }

  private keyOf(place: number | string): string {
    return `letter.${token(this.member)}.${typeof place === 'number' ? place : `asked-${token(place)}`}`;
  }
}
