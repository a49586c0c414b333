import type { Job } from '../../actors/job.js';
import { TroupeError } from '../../common/errors.js';
import type { Check } from '../../contract/model.js';
import { takeBaseline } from '../../evidence/checks.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { PrepareOrder } from '../../machines/run/context.js';
import { JobWorkspace, PROJECT_TIMEOUT_MS } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { brief } from '../shared/task-checks.js';

/** Makes a plan's ref, and runs the project's checks on its base before any worker starts. */
export async function prepare(
  runtime: Runtime,
  job: Job<PrepareOrder>,
): Promise<{ evidence: Evidence[]; red: Check[]; baseline?: string }> {
  const { input, name } = job;
  const plan = await runtime.plans.get(input.plan);
  const { git } = plan.stored;
  if (!git) return { evidence: [], red: [] };
  const made = await (await runtime.repository()).moveRef(git.ref, undefined, git.start);
  if (!made.moved) throw new TroupeError('branch-taken', made.why);
  if (input.checks.length === 0) return { evidence: [], red: [] };

  const { bus } = runtime;
  const { evidence, baseline } = await JobWorkspace.lendFor(runtime, plan, job, (workspace) =>
    workspace.confirm(git.base, async () =>
      takeBaseline(input.checks, await workspace.subject(git.base, { timeoutMs: PROJECT_TIMEOUT_MS })),
    ),
  );
  const blob = Object.keys(baseline).length > 0 ? `baseline-${plan.id}-${name}` : undefined;
  if (blob) await bus.blobs.put(blob, { baseline });
  const failed = new Set(
    evidence.flatMap((item) =>
      item.passed ? [] : item.kind === 'command' ? item.command : 'path' in item ? item.path : [],
    ),
  );
  const red = input.checks.filter((check) =>
    failed.has('command' in check ? check.command : 'path' in check ? check.path : ''),
  );
  return { evidence: brief(evidence), red, baseline: blob };
}
