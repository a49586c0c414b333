// The acts of a review.
import { z } from 'zod';
import { isObjectId } from '../../workspace/trees.js';
import { actKind, words } from './kind.js';

const head = z.string().refine(isObjectId, 'The head must be the full id of a commit.');
const comment = z.strictObject({
  id: z.string().regex(/^[\w-]{1,100}$/),
  text: words,
  path: z.string().min(1).optional(),
  side: z.enum(['old', 'new']).optional(),
  line: z.number().int().min(1).optional(),
  head: head.optional(),
  thread: z.string().optional(),
});

export const reviewActs = {
  /** With no comments, it tries again to give those that were kept. */
  comment: actKind(
    { run: z.string(), head, comments: z.array(comment).max(200) },
    async (team, { run, head, comments }, round) =>
      void (await (await team.review()).comment(run, comments, { head, round })),
    { maxBytes: 2 ** 20 },
  ),
  'drop-comments': actKind({ run: z.string(), round: z.string() }, async (team, { run, round }) =>
    (await team.review()).drop(run, round),
  ),
};
