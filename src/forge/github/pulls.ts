// Pull requests and their reviews.
import { z } from 'zod';
import { msOf } from '../../common/utc.js';
import { Refusal } from '../client.js';
import { type Comment, type Forge, ForgeError, type Pull, type Review } from '../forge.js';
import type { Api } from './api.js';
import { lineCommentSchema, PAGE, pullOf, pullSchema, reviewSchema, text } from './shapes.js';

const VERDICTS = new Map<string, Review['verdict']>([
  ['APPROVED', 'approved'],
  ['CHANGES_REQUESTED', 'changes'],
  ['COMMENTED', 'comment'],
]);
const ABOUT_THE_METHOD = /merge commits|(squash|rebase) merges|merge method|linear history/i;
const mergedSchema = z.object({ merged: z.boolean(), message: text });

export async function pull({ rest }: Api, number: number): Promise<Pull> {
  return pullOf(await rest.get(`/pulls/${number}`, pullSchema));
}

/** The newest first. */
export async function pullsFrom(api: Api, branch: string): Promise<Pull[]> {
  // The owner may have been renamed, and GitHub's filter knows only the present name.
  const { owner } = await api.repository();
  const query = { head: `${owner.login}:${branch}`, state: 'all', ...PAGE };
  return (await api.rest.list('/pulls', pullSchema, query))
    .filter(({ head, base }) => head.ref === branch && head.repo !== null && head.repo.id === base.repo?.id)
    .map(pullOf)
    .sort((a, b) => b.number - a.number);
}

/** Gives the one that is open already, if there is one. */
export async function openPull(
  api: Api,
  { branch, base, title, body }: Parameters<Forge['openPull']>[0],
): Promise<Pull> {
  try {
    return pullOf(await api.rest.send('POST', '/pulls', { head: branch, base, title, body }, pullSchema));
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 422)) throw error;
    const open = (await pullsFrom(api, branch)).find((each) => each.state === 'open' && each.base === base);
    if (!open) throw error;
    return open;
  }
}

export async function merge(api: Api, number: number, head: string): Promise<void> {
  const allows = await api.repository();
  // A merge commit keeps the commits that were checked.
  const methods = Object.entries({
    merge: allows.allow_merge_commit,
    squash: allows.allow_squash_merge,
    rebase: allows.allow_rebase_merge,
  }).flatMap(([method, isAllowed]) => (isAllowed ? [method] : []));
  let reason = 'the repository allows no way of merging';
  for (const method of methods) {
    try {
      const result = await api.rest.send(
        'PUT',
        `/pulls/${number}/merge`,
        { sha: head, merge_method: method },
        mergedSchema,
      );
      if (result.merged) return;
      reason = 'GitHub gave no reason';
      break;
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'forge-refused')) throw error;
      // A branch's rules may forbid a method that the repository allows.
      if (error.status === 405 && ABOUT_THE_METHOD.test(error.said) && method !== methods.at(-1)) continue;
      const now = await pull(api, number);
      if (now.state === 'merged' && now.head === head) return;
      throw error;
    }
  }
  throw new ForgeError(
    'forge-refused',
    `Pull request ${number} of ${api.name} was not merged: ${reason}. Merge it by hand.`,
  );
}

export async function reviews({ rest }: Api, number: number): Promise<{ reviews: Review[]; lineComments: Comment[] }> {
  // In this order, a review that is submitted meanwhile is left out whole.
  const all = await rest.list(`/pulls/${number}/reviews`, reviewSchema, PAGE);
  const comments = await rest.list(`/pulls/${number}/comments`, lineCommentSchema, PAGE);
  const submitted = new Map(all.map((each) => [each.id, each.state === 'PENDING' ? undefined : each.submitted_at]));
  const byTime = (a: { at: string }, b: { at: string }): number => msOf(a.at) - msOf(b.at);

  const given = all.flatMap(({ id, user: author, body, state, commit_id: commit, submitted_at: at }): Review[] => {
    const verdict = VERDICTS.get(state);
    // GitHub wraps each lone line comment, Troupe's replies too, in a review that says nothing.
    const isWrapper = verdict === 'comment' && body === '';
    return verdict && at && !isWrapper ? [{ id: `review-${id}`, author, body, at, verdict, commit }] : [];
  });
  const lineComments = comments.flatMap((raw): Comment[] => {
    const at = raw.pull_request_review_id === null ? raw.created_at : submitted.get(raw.pull_request_review_id);
    const line = raw.line ?? raw.original_line;
    const place = {
      thread: `${raw.in_reply_to_id ?? raw.id}`,
      path: raw.path,
      ...(line && { line }),
      ...(raw.diff_hunk && { hunk: raw.diff_hunk }),
    };
    return at ? [{ id: `line-${raw.id}`, author: raw.user, body: raw.body, at, place }] : [];
  });
  return { reviews: given.sort(byTime), lineComments: lineComments.sort(byTime) };
}
