// Pushes a checked head, and opens or updates its pull request.
import { digest } from '../../common/slug.js';
import { marked, markOf } from '../../forge/text/mark.js';
import type { ActReport } from '../../machines/escort/protocol.js';
import { statusOf } from '../../views/status.js';
import { pullTextOf } from '../pull-text.js';
import { branchOf } from './branches.js';
import type { Errand } from './errand.js';
import { settledView } from './matters.js';

/** `onto` is the tip of the forge's branch as it was seen. */
export async function publish(
  { hosting, connection, run, brief, pull: known, job }: Errand,
  head: string,
  onto: string | undefined,
): Promise<ActReport> {
  const { forge, remote, hide } = connection;
  const view = await settledView(hosting, run);
  if (!view || statusOf(view, true) !== 'accepted' || view.head !== head) return { isOvertaken: true };
  const text = await pullTextOf(hosting.session, run, { closes: brief.issue?.number });
  const body = sealed(hide(text.body));
  const branch = branchOf(run);
  // A push to the branch of a pull request that was just merged would bring that branch back.
  const old = known === undefined ? await forge.pullFrom(branch) : await forge.pull(known);
  if (old && old.state !== 'open') return { isOvertaken: true };
  await job.remember({});
  await (await hosting.runtime.repository()).treeOf(head);
  // Git would let the head go onto a branch that has been wound back since, with what was removed.
  if (onto && onto !== head && ![onto, head].includes((await remote.heads([branch])).get(branch) ?? ''))
    return { isOvertaken: true };
  if (onto !== head && old?.head !== head && !(await remote.push(head, branch))) return { isOvertaken: true };
  const { number, url, state } =
    old ?? (await forge.openPull({ branch, base: brief.base, title: hide(text.title), body }));
  if (old && isUnedited(old.body) && markOf(old.body) !== markOf(body)) await forge.editPull(number, { body });
  return { pull: { number, url, state } };
}

/** The mark is a digest of the text, by which a person's edit is known and left alone. */
function sealed(body: string): string {
  return marked(sealOf(body), body);
}

function isUnedited(body: string): boolean {
  return markOf(body) === sealOf(body.slice(body.indexOf('\n')));
}

/** A forge may change line ends, and trim. */
function sealOf(text: string): string {
  return digest(text.replace(/\s+/g, ''));
}
