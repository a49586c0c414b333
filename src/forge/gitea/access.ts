// Who may write. Gitea tells that outright only to an admin of the repository, and leaves out teams' rights to units.
import { z } from 'zod';
import { isSameName } from '../forge.js';
import { type Api, ifTold } from './api.js';

const WRITING = ['write', 'admin', 'owner'];

const account = z.object({ login: z.string() });
const team = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
type Team = z.infer<typeof team>;

/** False also where the token cannot find out. */
export async function canWrite(api: Api, login: string): Promise<boolean> {
  if (!/^\w[\w.-]*$/.test(login)) return false;
  const { client, repo, options } = api;
  const isThem = (each: { login: string }): boolean => isSameName(each.login, login);
  const told = await ifTold(
    client.get(`${repo}/collaborators/${login}/permission`, z.object({ permission: z.string() })),
  );
  if (told && WRITING.includes(told.permission)) return true;

  // Those who may write, and in an organization also those whose team may read pull requests or write anything.
  if (!(await client.list(`${repo}/assignees`, account)).some(isThem)) return false;
  // Only an organization's repository has teams.
  const teams = await ifTold(client.list(`${repo}/teams`, team), [405]);
  if (!teams) return told === undefined;

  const membersOf = ({ id }: Team): Promise<{ login: string }[] | undefined> =>
    ifTold(api.counted(`/teams/${id}/members`, z.array(account)));
  for (const each of teams.filter(writesCode)) if ((await membersOf(each))?.some(isThem)) return true;
  const organization = options.repository.split('/')[0];
  const rights = z.object({ is_owner: z.boolean() });
  if ((await ifTold(client.get(`/users/${login}/orgs/${organization}/permissions`, rights)))?.is_owner) return true;
  // If no lesser team can have put them on that list, they are there for writing.
  for (const each of teams.filter((each) => !writesCode(each)))
    if ((await membersOf(each))?.some(isThem) ?? true) return false;
  return true;
}

function writesCode({ permission, units_map: units }: Team): boolean {
  return permission === 'admin' || permission === 'owner' || WRITING.includes(units?.['repo.code'] ?? '');
}
