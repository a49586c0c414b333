import type { Job } from '../../actors/job.js';
import { TroupeError } from '../../common/errors.js';
import type { Check } from '../../contract/model.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { PrepareOrder } from '../../machines/run/context.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { brief } from '../shared/task-checks.js';
import { checkBase } from './check-base.js';

/** Makes a plan's ref, and runs the project's checks on its base before any worker starts. */
export async function prepare(
  runtime: Runtime,
  job: Job<PrepareOrder>,
): Promise<{ evidence: Evidence[]; red: Check[]; baseline?: string; why?: string }> {
  const { input, name } = job;
  const plan = await runtime.plans.get(input.plan);
  const { git } = plan.stored;
  if (!git) return { evidence: [], red: [] };
  const made = await (await runtime.repository()).moveRef(git.ref, undefined, git.start);
  if (!made.moved) throw new TroupeError('branch-taken', made.why);
  if (input.checks.length === 0) return { evidence: [], red: [] };

  const settings = { ...plan.settings, checks: input.checks };
  const { evidence, baseline, red } = await JobWorkspace.lendFor(runtime, plan, job, (workspace) =>
    checkBase(runtime, workspace, git.base, settings),
  );
  const blob = Object.keys(baseline).length > 0 ? `baseline-${plan.id}-${name}` : undefined;
  if (blob) await runtime.bus.blobs.put(blob, { baseline });
  const why = red.flatMap((each) => each.why ?? []).join('\n\n') || undefined;
  return { evidence: brief(evidence), red: red.map(({ check }) => check), baseline: blob, why };
}
