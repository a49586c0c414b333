import { tracesOffBy } from '../../common/tracing.js';
import type { Finding } from '../../setup/doctor.js';
import type { Environment } from '../../system/process.js';
import { addressOf, readCollector } from './collector.js';
import { post } from './post.js';

const name = 'traces';

/** What `doctor` says where a collector is named. It is sent a request with no span. No run depends on the answer. */
export async function examineTraces(env: Environment, signal: AbortSignal): Promise<Finding[]> {
  const offBy = tracesOffBy(env);
  if (offBy) return [{ name, status: 'note', message: `They are off, because of ${offBy}.` }];
  const { collector, faults } = readCollector(env);
  const notes = faults.map((message): Finding => ({ name, status: 'note', message }));
  if (!collector) return notes;
  const failure = await post(collector, [], signal);
  signal.throwIfAborted();
  const message = `They are on. ${failure?.message ?? `The collector at ${addressOf(collector)} answers.`}`;
  return [...notes, { name, status: failure ? 'note' : 'ok', message }];
}
