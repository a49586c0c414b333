// A status of Actions names the page of its job, and the API wants the job's id.
import { z } from 'zod';
import { isForgejo } from '../kind.js';
import { type Api, ifTold } from './api.js';

const page = z.object({ id: z.number(), html_url: z.string().optional() });
const runs = z.object({ workflow_runs: z.array(page).nullable() }).transform((all) => all.workflow_runs ?? []);
const jobs = z.object({ jobs: z.array(page).nullable() }).transform((all) => all.jobs ?? []);

/** Undefined for a status of another CI, a log that has expired, and one that the token cannot get at. */
export async function actionsLog(api: Api, commit: string, url: string): Promise<string | undefined> {
  const { client, repo, options } = api;
  const [path, run, place] = /(\/actions\/runs\/\d+)\/jobs\/(\d+)$/.exec(url) ?? [];
  if (!path || !run || !url.toLowerCase().endsWith(`/${options.repository.toLowerCase()}${path}`)) return undefined;
  const isIt = (job: z.infer<typeof page> | undefined): boolean => job?.html_url?.endsWith(path) === true;

  const search = async (): Promise<z.infer<typeof page> | undefined> => {
    const ofCommit = await api.counted(`${repo}/actions/runs`, runs, { head_sha: commit });
    const found = ofCommit.find(({ html_url }) => html_url?.endsWith(run));
    if (!found) return undefined;
    const list = `${repo}/actions/runs/${found.id}/jobs`;
    if (!isForgejo(await api.version())) return (await api.counted(list, jobs)).find(isIt);
    // Forgejo gives a bare list, with no pages' addresses.
    return (await client.get(list, z.array(page))).sort((a, b) => a.id - b.id)[Number(place)];
  };

  // Gitea 1.25 lists runs only to the repository's owner. The number in the address may also be the id itself.
  const listed = await ifTold(search());
  const job = listed ?? (await ifTold(client.get(`${repo}/actions/jobs/${place}`, page)));
  if (job && (listed || isIt(job))) return ifTold(client.text(`${repo}/actions/jobs/${job.id}/logs`));
  const shown = await api.publicPage(`${path}/logs`);
  return shown?.trimStart().startsWith('<') ? undefined : shown;
}
