// What Gitea's answers have in common.
import { z } from 'zod';
import type { Comment, Person } from '../forge.js';

/** Gitea gives times in the server's zone. */
export const time = z.iso.datetime({ offset: true }).transform((text) => new Date(text).toISOString());

const user = z.object({ id: z.number(), login: z.string() }).nullish();

export const posted = z.object({ id: z.number(), user, original_author: z.string().optional(), body: z.string() });

/** The API does not say which accounts are bots, apart from the one that Actions use. */
const BOT_NAME = /(^|[-_.])bot([-_.]?\d+)?$|^bot[-_.]|^(renovate|dependabot|(gitea|forgejo)-actions)(bot)?$/i;
const ACTIONS_USER = -2;

/** For an account that is gone, and the author of an imported post, the login is one that nobody can have. */
export function personOf({ user, original_author }: Pick<z.infer<typeof posted>, 'user' | 'original_author'>): Person {
  if (original_author) return { login: `${original_author} (imported)`, isBot: false };
  if (!user || user.id === -1) return { login: '(deleted)', isBot: false };
  return { login: user.login, isBot: user.id <= ACTIONS_USER || BOT_NAME.test(user.login) };
}

export const comment = posted.extend({ created_at: time });

export function commentOf(raw: z.infer<typeof comment>): Comment {
  return { id: `comment-${raw.id}`, author: personOf(raw), body: raw.body, at: raw.created_at };
}
