import type { Job } from '../../actors/job.js';
import { nameOf } from '../../bus/subjects.js';
import type { ShelveOrder } from '../../machines/talk/thought.js';
import { Letters } from '../../store/letters.js';
import type { Runtime } from '../shared/runtime.js';

/** Stores a letter until its member comes to it. */
export async function shelve({ session }: Runtime, { owner, input }: Job<ShelveOrder>): Promise<object> {
  await new Letters(session.bus.store, nameOf(owner.address)).put(input.n, input.letter);
  return {};
}
