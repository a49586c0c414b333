import type { CheckOf } from '../../contract/model.js';
import type { Evidence } from '../evidence.js';
import type { Subject } from '../subject.js';

export async function run({ path }: CheckOf<'file_exists'>, subject: Subject): Promise<Evidence[]> {
  const { repository, commit, tree } = subject;
  const sha256 = await repository.hashFile(commit, path);
  if (sha256) return [{ kind: 'file', path, sha256, tree, passed: true }];
  const problem = `${path} is not a file in the commit: it is missing, or git ignores it.`;
  return [{ kind: 'file', path, sha256: null, tree, passed: false, problem }];
}
