import { readSettingsFile } from '../contract/settings.js';
import type { Environment } from '../system/process.js';
import type { Finding } from './doctor.js';

/** Reads each remote member's card, with its token. No message is sent. */
export async function examineRemotes(root: string, env: Environment): Promise<Finding[]> {
  const { remotes, errors } = await readSettingsFile(root);
  if (errors.length > 0 || remotes.length === 0) return [];
  const { lookAtCard } = await import('../agents/a2a/connect.js');
  return Promise.all(
    remotes.map(async (remote): Promise<Finding> => {
      const name = `remote agent ${remote.name}`;
      const { description, problem } = await lookAtCard({ remote, env, signal: new AbortController().signal });
      if (problem) return { name, status: 'problem', message: problem };
      return { name, status: 'ok', message: `${remote.url} offers A2A 1.0. ${description ?? ''}`.trim() };
    }),
  );
}
