import type { Activity } from '../../common/activity.js';
import type { AgentSettings } from '../../contract/model.js';
import { Trail, trailOf } from '../../store/trail.js';
import type { Runtime } from './runtime.js';
import type { WorkerFacts } from './worker-setup.js';

/** Keeps what an agent does during `use`. A `command` agent tells nothing but its output, which its log has. */
export async function withTrail<T>(
  { session }: Runtime,
  { name, use: kind }: Pick<AgentSettings, 'use'> & { name: string },
  { log, run, role, owner, attempt }: WorkerFacts,
  use: (note: (doing: Activity) => void) => Promise<T>,
): Promise<T> {
  if (kind === 'command' || log === '' || run === undefined) return use(() => {});
  const part = role === 'member' ? `for ${owner}` : role === 'leaf' ? `on attempt ${attempt}` : `as the ${role}`;
  const file = trailOf(log);
  const trail = new Trail(file, `${name} begins ${part}`);
  const work = (): Promise<T> => use((doing) => trail.add(doing)).finally(() => trail.close());
  return session.sharedFiles?.logs.sending(file, work) ?? work();
}
