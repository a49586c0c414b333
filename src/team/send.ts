import { randomUUID } from 'node:crypto';
import type { Budget } from '../contract/model.js';
import type { Answer } from './talk/ask.js';
import type { Team } from './team.js';

/** Writes to a member, and resolves with what it made of that, if it says. */
export async function sendAndWait(
  team: Team,
  name: string,
  text: string,
  budget?: Budget,
): Promise<Answer | undefined> {
  const thread = randomUUID();
  await team.send(name, { type: 'message', text, budget }, { thread });
  await team.drained();
  return (await team.replies(thread)).at(-1);
}
