import { z } from 'zod';
import type { Forge, Status } from '../forge.js';
import { actionsLog } from './actions-log.js';
import type { Api } from './api.js';

/** As Gitea counts them when it guards a merge. Any other is pending. */
const STATES = new Map<string, Status['state']>([
  ['success', 'green'],
  ['warning', 'green'],
  ['skipped', 'green'],
  ['failure', 'red'],
  ['error', 'red'],
]);

const status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});
const combined = z.object({ statuses: z.array(status).nullish() }).transform(({ statuses }) => statuses ?? []);

export function statuses(api: Api): Pick<Forge, 'statuses' | 'log'> {
  const { repo, options } = api;
  const latest = (commit: string): Promise<z.infer<typeof status>[]> =>
    api.counted(`${repo}/commits/${encodeURIComponent(commit)}/status`, combined);

  return {
    statuses: async (commit) =>
      (await latest(commit))
        .sort((a, b) => a.id - b.id)
        .map(({ id, context, status, target_url: url }) => ({
          // Gitea counts them anew for each commit.
          id: `${commit}:${id}`,
          name: context,
          state: STATES.get(status) ?? 'pending',
          ...(url && URL.canParse(url, options.url) && { url: new URL(url, options.url).href }),
        })),

    async log(commit, { name, url }) {
      const log = url && (await actionsLog(api, commit, url));
      return log || ((await latest(commit)).find(({ context }) => context === name)?.description ?? '');
    },
  };
}
