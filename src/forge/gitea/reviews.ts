// Gitea keeps line comments under reviews, and takes all those on one line for a thread.
import { z } from 'zod';
import { Refusal } from '../client.js';
import { type Comment, type Forge, ForgeError, type Review } from '../forge.js';
import { isForgejo } from '../kind.js';
import { markOf } from '../text/mark.js';
import type { Api } from './api.js';
import { comment, commentOf, personOf, posted, time } from './shapes.js';

const VERDICTS = new Map<string, Review['verdict']>([
  ['APPROVED', 'approved'],
  ['REQUEST_CHANGES', 'changes'],
  ['COMMENT', 'comment'],
]);

const review = posted.extend({
  state: z.string(),
  commit_id: z.string(),
  dismissed: z.boolean(),
  comments_count: z.number(),
  // `submitted_at` is when its draft was begun.
  updated_at: time,
});
type RawReview = z.infer<typeof review>;

const lineComment = comment.extend({
  pull_request_review_id: z.number(),
  path: z.string(),
  diff_hunk: z.string(),
  /** The line in the new file, or 0. */
  position: z.number(),
  original_position: z.number(),
});
type RawComment = z.infer<typeof lineComment>;

export function reviews(api: Api): Pick<Forge, 'reviews' | 'reply'> {
  const { client, repo } = api;
  const listed = (number: number): Promise<RawReview[]> => api.sifted(`${repo}/pulls/${number}/reviews`, review);

  async function commentsOf(number: number, all: RawReview[]): Promise<RawComment[]> {
    const found: RawComment[] = [];
    for (const { id, comments_count: count } of all) {
      if (count === 0) continue;
      found.push(
        ...((await client.find(`${repo}/pulls/${number}/reviews/${id}/comments`, z.array(lineComment))) ?? []),
      );
    }
    return found.sort((a, b) => a.id - b.id);
  }

  /** A new review takes in its author's draft, and would publish it. */
  async function clearDraft(number: number, all: RawReview[], body: string): Promise<void> {
    // Only the site's admins see the drafts of others.
    const drafts = all.filter(({ state }) => state === 'PENDING');
    if (drafts.length === 0) return;
    const me = await client.get('/user', z.object({ id: z.number() }));
    const draft = drafts.find(({ user }) => user?.id === me.id);
    if (!draft) return;
    // Gitea makes a reply in steps, and one that is cut off stays a draft.
    const drafted = await commentsOf(number, [draft]);
    const isLeftOver =
      drafted.length > 0
        ? drafted.every((each) => each.body === body || markOf(each.body) !== undefined)
        : draft.body === '';
    if (isLeftOver) return client.send('DELETE', `${repo}/pulls/${number}/reviews/${draft.id}`, {});
    throw new ForgeError(
      'forge-refused',
      `An answer on pull request ${number} would publish the pending review of the token's owner. Submit or discard that review.`,
    );
  }

  return {
    async reviews(number) {
      const submitted = (await listed(number)).filter(isSubmitted);
      return {
        reviews: submitted.flatMap(reviewOf).sort((a, b) => a.at.localeCompare(b.at)),
        lineComments: (await commentsOf(number, submitted)).map(lineCommentOf),
      };
    },

    async reply(number, to, body) {
      const at = `${repo}/pulls/${number}`;
      const all = await listed(number);
      const asked = (await commentsOf(number, all.filter(isSubmitted))).find((raw) => commentOf(raw).id === to.id);
      const [, side, line, path] = /^(new|old):(\d+):(.+)$/s.exec(to.place?.thread ?? '') ?? [];
      if (!path) return client.send('POST', `${repo}/issues/${number}/comments`, { body });
      const answer = { path, body, [`${side}_position`]: Number(line) };

      const version = await api.version();
      try {
        if (asked && isForgejo(version))
          return await client.send('POST', `${at}/reviews/${asked.pull_request_review_id}/comments`, answer);
        if (asked && !/^1\.(1\d|2[0-5])\./.test(version))
          return await client.send('POST', `${at}/comments/${asked.id}/replies`, { body });
      } catch (error) {
        if (!(error instanceof Refusal && (error.status === 404 || error.status === 405))) throw error;
      }
      await clearDraft(number, all, body);
      await client.send('POST', `${at}/reviews`, { event: 'COMMENT', body: '', comments: [answer] });
    },
  };
}

function isSubmitted({ state }: RawReview): boolean {
  return VERDICTS.has(state);
}

function reviewOf(raw: RawReview): Review[] {
  const verdict = VERDICTS.get(raw.state);
  if (!verdict || raw.dismissed) return [];
  return [
    {
      id: `review-${raw.id}`,
      author: personOf(raw),
      body: raw.body,
      at: raw.updated_at,
      verdict,
      commit: raw.commit_id,
    },
  ];
}

function lineCommentOf(raw: RawComment): Comment {
  const { path, position: line, original_position: oldLine, diff_hunk: hunk } = raw;
  const thread = oldLine ? `old:${oldLine}:${path}` : `new:${line}:${path}`;
  return { ...commentOf(raw), place: { thread, path, ...(line > 0 && { line }), ...(hunk && { hunk }) } };
}
