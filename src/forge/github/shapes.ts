// What Troupe reads of GitHub's answers.
import { z } from 'zod';
import type { Person, Pull } from '../forge.js';

export const PAGE = { per_page: 100 };

export const time = z.iso.datetime({ offset: true });
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

/** A deleted account is null. */
const person = z
  .object({ login: z.string(), type: z.string() })
  .nullable()
  .transform((user): Person => ({ login: user?.login ?? 'ghost', isBot: user !== null && user.type !== 'User' }));

export const repositorySchema = z.object({
  full_name: z.string(),
  owner: z.object({ login: z.string() }),
  default_branch: z.string(),
  // Shown only to a token that may push.
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
  allow_rebase_merge: z.boolean().default(true),
});
export type RawRepository = z.infer<typeof repositorySchema>;

export const issueSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  repository_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: text,
  user: person,
  labels: z.array(z.union([z.string(), z.object({ name: text }).transform(({ name }) => name)])),
  comments: z.number(),
  updated_at: time,
  pull_request: z.object({}).nullish(),
});
export type RawIssue = z.infer<typeof issueSchema>;

export const eventSchema = z.object({
  id: z.number(),
  event: z.string(),
  actor: person,
  created_at: time,
  label: z.object({ name: text }).nullish(),
});

export const commentSchema = z.object({ id: z.number(), user: person, body: text, created_at: time });

export const lineCommentSchema = commentSchema.extend({
  pull_request_review_id: z.number().nullable(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  diff_hunk: text,
});

export const reviewSchema = z.object({
  id: z.number(),
  user: person,
  body: text,
  state: z.string(),
  commit_id: text,
  submitted_at: time.nullish(),
});

/** A deleted fork is null. */
const side = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullable() });

export const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullable(),
  title: z.string(),
  body: text,
  head: side,
  base: side,
});

export function pullOf(raw: z.infer<typeof pullSchema>): Pull {
  const { number, html_url: url, title, body, head, base } = raw;
  return { number, url, state: raw.merged_at ? 'merged' : raw.state, title, body, head: head.sha, base: base.ref };
}
