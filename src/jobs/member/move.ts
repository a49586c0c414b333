import type { Job } from '../../actors/job.js';
import type { MoveOrder } from '../../machines/leader.js';
import type { Runtime } from '../shared/runtime.js';

/** The leader's record of a moved boundary. The taker comes first, so that the path always has an owner. */
export async function move({ roster }: Runtime, { input }: Job<MoveOrder>): Promise<MoveOrder> {
  const { path, from, to } = input.move;
  await roster.recordMove(to, path, 'gained');
  await roster.recordMove(from, path, 'ceded');
  return input;
}
