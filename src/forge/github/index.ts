import { z } from 'zod';
import { Recent } from '../../common/recent.js';
import type { Forge } from '../forge.js';
import { Api, type GithubOptions } from './api.js';
import { changes } from './changes.js';
import { mayHaveChanged } from './edits.js';
import { comments, issue, labelled, labelling } from './issues.js';
import { merge, openPull, pull, pullsFrom, reviews } from './pulls.js';
import { log, statuses } from './statuses.js';

const ACCESS_KEPT_MS = 60_000;
/** `maintain` and custom roles come as `write`, and `triage` as `read`. */
const accessSchema = z.object({ permission: z.string() });

/** A repository on github.com, on ghe.com or on an Enterprise server. */
export function githubForge(options: GithubOptions): Forge {
  const api = new Api(options);
  const { rest } = api;
  const writers = new Recent<boolean>(1000);
  const comment = (number: number, body: string): Promise<void> =>
    rest.send('POST', `/issues/${number}/comments`, { body });

  return {
    defaultBranch: async () => (await api.repository()).default_branch,
    canWrite: (login) =>
      writers.get(`${Math.floor(Date.now() / ACCESS_KEPT_MS)} ${login}`, async () => {
        const access = await api.ifThere(
          rest.get(`/collaborators/${encodeURIComponent(login)}/permission`, accessSchema),
        );
        return access?.permission === 'write' || access?.permission === 'admin';
      }),

    changes: (cursor) => changes(rest, cursor),
    labelled: (label) => labelled(api, label),
    issue: (number) => issue(api, number),
    labelling: (number, label) => labelling(api, number, label),
    mayHaveChanged: (known, since) => mayHaveChanged(api, known, since),
    comments: (number) => comments(api, number),
    comment,

    pull: (number) => pull(api, number),
    pullFrom: async (branch) => (await pullsFrom(api, branch))[0],
    openPull: (wanted) => openPull(api, wanted),
    editPull: (number, { title, body }) => rest.send('PATCH', `/pulls/${number}`, { title, body }),
    merge: (number, head) => merge(api, number, head),
    reviews: (number) => reviews(api, number),
    reply: (number, { place }, body) =>
      place
        ? rest.send('POST', `/pulls/${number}/comments/${encodeURIComponent(place.thread)}/replies`, { body })
        : comment(number, body),

    statuses: (commit) => statuses(rest, commit),
    log: (commit, status) => log(rest, commit, status),
  };
}
