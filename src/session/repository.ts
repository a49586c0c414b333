import type { Repository } from '../workspace/workspace.js';
import type { Session } from './session.js';

/** The team's repository. Between hosts that share no disk, it fetches what it lacks. */
export async function repositoryOf({ sharedFiles, home }: Session): Promise<Repository> {
  return sharedFiles?.repository() ?? (await import('../workspace/repository.js')).openRepository(home.root);
}
