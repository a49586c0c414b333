// How a run's head stands to the forge's branches.
import { TroupeError } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { isCiDefinition } from '../../forge/text/ci-files.js';
import type { Branch, Sight } from '../../machines/escort/protocol.js';
import type { PathChange, Repository } from '../../workspace/workspace.js';
import type { Hosting } from '../hosting.js';
import type { Connection } from './connection.js';
import type { Errand } from './errand.js';

/** A comment holds 65,536 characters. */
const LARGEST_PATCH_BYTES = 50_000;

type Branches = Pick<Sight, 'branch' | 'base' | 'ciFiles'>;

export function branchOf(run: string): string {
  return `troupe/${run}`;
}

/** The tip of a branch that must exist, with its commits fetched. */
export async function fetchBase({ remote, name }: Connection, base: string): Promise<string> {
  const tip = await remote.fetch(base);
  if (tip) return tip;
  throw new TroupeError(
    'no-base',
    `${name} has no branch ${JSON.stringify(base)}. Push it, or name another with --base.`,
  );
}

/** `known` is the tip of the run's branch as it was last taken in. */
export async function seeBranches(
  { runtime }: Hosting,
  connection: Connection,
  { run, head, base: baseName, known }: { run: string; head: string; base: string; known?: string },
): Promise<Branches> {
  const repository = await runtime.repository();
  const { remote } = connection;
  const tips = await remote.heads([branchOf(run), baseName]);
  const tipOf = async (name: string): Promise<string | undefined> => {
    const listed = tips.get(name);
    return listed && ((await repository.has(listed)) ? listed : remote.fetch(name));
  };
  const see = async (name: string, tip: string): Promise<Branch> => ({
    name,
    tip,
    isTakenIn: await repository.isAncestor(tip, head),
  });
  const base = await see(baseName, (await tipOf(baseName)) ?? (await fetchBase(connection, baseName)));
  const tip = await tipOf(branchOf(run));
  const isRewound =
    tip !== undefined && known !== undefined && tip !== known && (await repository.isAncestor(tip, known));
  return {
    base,
    branch: tip === undefined ? undefined : { ...(await see(branchOf(run), tip)), isRewound },
    ciFiles: tip === head ? undefined : await newCiFiles(repository, head, base.tip, tip),
  };
}

/** The definitions of CI that a push would change, but for what it only brings from the base. */
export async function newCiFiles(
  repository: Repository,
  head: string,
  base: string,
  branch: string | undefined,
): Promise<Sight['ciFiles']> {
  const changedOn = async (tip: string): Promise<PathChange[]> =>
    (await repository.changes(await repository.mergeBase(base, tip), tip)).filter(({ path }) => isCiDefinition(path));
  const own = await changedOn(head);
  // To undo what a person pushed is a change too, though it leaves the file as the base has it.
  const touched = new Set([...own, ...(branch ? await changedOn(branch) : [])].map(({ path }) => path));
  const changes =
    branch && touched.size > 0 ? (await repository.changes(branch, head)).filter(({ path }) => touched.has(path)) : own;
  if (changes.length === 0) return undefined;
  const key = digest(JSON.stringify(changes.map(({ path, newMode, newId }) => [path, newMode, newId])), 32);
  return { key, paths: changes.map(({ path }) => path) };
}

/** What a push of that commit would change in the definition of CI, as a diff. Undefined if nothing. */
export async function patchOfCiFiles(
  { hosting, connection, run, brief, pull }: Errand,
  head: string,
): Promise<string | undefined> {
  const repository = await hosting.runtime.repository();
  const name = pull === undefined ? brief.base : (await connection.forge.pull(pull)).base;
  const { base, branch, ciFiles } = await seeBranches(hosting, connection, { run, head, base: name });
  if (!base || !ciFiles) return undefined;
  const from = branch?.tip ?? (await repository.mergeBase(base.tip, head));
  return repository.patch(from, await repository.replacePaths(from, head, ciFiles.paths), LARGEST_PATCH_BYTES);
}
