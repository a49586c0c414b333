import { setTimeout as pause } from 'node:timers/promises';
import { z } from 'zod';
import { Refusal } from '../client.js';
import { type Forge, ForgeError, type Pull } from '../forge.js';
import { type Api, PAGE } from './api.js';

const side = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });
const pull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  merged: z.boolean(),
  title: z.string(),
  body: z.string(),
  head: side,
  base: side,
});
type Raw = z.infer<typeof pull>;

/** Each with the setting that allows it. */
const STYLES = {
  merge: 'allow_merge_commits',
  squash: 'allow_squash_merge',
  'rebase-merge': 'allow_rebase_explicit',
  rebase: 'allow_rebase',
  'fast-forward-only': 'allow_fast_forward_only_merge',
};
const repository = z.looseObject({ default_branch: z.string(), default_merge_style: z.string().optional() });

const RECENT = 200;
const MERGE_PAUSES_MS = [250, 500, 1000, 2000, 4000];

export function pulls(
  api: Api,
): Pick<Forge, 'defaultBranch' | 'pull' | 'pullFrom' | 'openPull' | 'editPull' | 'merge'> {
  const { client, repo } = api;
  const defaultBranch = async (): Promise<string> => (await client.get(repo, repository)).default_branch;
  const read = async (number: number): Promise<Pull> => pullOf(await client.get(`${repo}/pulls/${number}`, pull));

  /** Gitea cannot list by branch, and a whole history is slow: of old closed ones, only the default base is tried. */
  async function search(branch: string): Promise<Raw | undefined> {
    const isIt = (raw: Raw | null): raw is Raw => raw?.head.label === branch && raw.head.repo_id === raw.base.repo_id;
    let seen = 0;
    for await (const page of client.pages(`${repo}/pulls`, z.array(pull.nullable()), { state: 'all', limit: PAGE })) {
      if (page.some(isIt)) return page.find(isIt);
      seen += page.length;
      if (seen >= RECENT) break;
    }
    if (seen < RECENT) return undefined;
    const open = await client.list(`${repo}/pulls`, pull.nullable(), { state: 'open', limit: PAGE });
    const path = [await defaultBranch(), branch].map(encodeURIComponent).join('/');
    return open.find(isIt) ?? client.find(`${repo}/pulls/${path}`, pull);
  }

  async function pullFrom(branch: string): Promise<Pull | undefined> {
    const found = await search(branch);
    // In a list the head lags behind a push.
    return found && read(found.number);
  }

  async function mergeStyle(): Promise<string> {
    const settings = await client.get(repo, repository);
    const allowed = Object.entries(STYLES).flatMap(([style, key]) => (settings[key] === true ? style : []));
    return allowed.find((style) => style === settings.default_merge_style) ?? allowed[0] ?? 'merge';
  }

  return {
    defaultBranch,
    pull: read,
    pullFrom,

    async openPull({ branch, ...rest }) {
      try {
        return pullOf(await client.send('POST', `${repo}/pulls`, { head: branch, ...rest }, pull));
      } catch (error) {
        const existing = error instanceof Refusal && error.status === 409 ? await pullFrom(branch) : undefined;
        if (existing?.state === 'open') return existing;
        throw error;
      }
    },

    editPull: (number, text) => client.send('PATCH', `${repo}/pulls/${number}`, text),

    async merge(number, head) {
      const order = { Do: await mergeStyle(), head_commit_id: head };
      for (const pauseMs of MERGE_PAUSES_MS) {
        // This also wakes a check for conflicts that Gitea has put off.
        const now = await read(number);
        if (now.head !== head)
          throw new ForgeError('forge-refused', `${now.url} was not merged, since its head is no longer ${head}.`);
        if (now.state === 'merged') return;
        try {
          return await client.send('POST', `${repo}/pulls/${number}/merge`, order);
        } catch (error) {
          if (!(error instanceof Refusal && /try again later|push out of date/i.test(error.said))) throw error;
        }
        await pause(pauseMs);
      }
      const why = 'Gitea is still looking for conflicts with its base, or has found one';
      throw new ForgeError('forge-down', `Pull request ${number} cannot be merged yet: ${why}. Try again later.`);
    },
  };
}

function pullOf({ number, html_url: url, state, merged, title, body, head, base }: Raw): Pull {
  const ended = merged ? 'merged' : 'closed';
  return { number, url, state: state === 'open' ? state : ended, title, body, head: head.sha, base: base.label };
}
