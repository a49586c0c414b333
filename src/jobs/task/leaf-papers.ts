import { lstat, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { slug } from '../../common/slug.js';
import { bullets } from '../../contract/manifest/markup.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { StepReport } from '../../machines/step.js';
import { logFolder } from '../../store/home.js';
import { writeManifest } from '../../store/manifest.js';
import { makeFolder } from '../../system/folders.js';
import { redactor, withAgentKeys } from '../../system/redact.js';
import { isReachedPlainly } from '../../workspace/files.js';
import type { TaskStep } from './task-step.js';

const PAPERS = ['interface-declaration.md', 'self-check.md', 'completion.md'];
const LARGEST_BYTES = 1024 * 1024;

/** The notes that a leaf left in its worktree, by name. */
export async function readPapers(step: TaskStep, cwd: string): Promise<Map<string, string>> {
  const { runtime, plan, task, order, workspace } = step;
  const agent = order.agent ? await runtime.keys.resolve(order.agent, plan.settings, plan.stored) : undefined;
  const hide = redactor(withAgentKeys(workspace.env, agent));
  const papers = new Map<string, string>();
  for (const name of PAPERS) {
    const path = join('.task-manifest', 'outputs', slug(task.id), name);
    const entry = await lstat(join(cwd, path)).catch(() => undefined);
    if (entry?.isFile() && entry.size <= LARGEST_BYTES && isReachedPlainly(cwd, path))
      papers.set(name, hide(await readFile(join(cwd, path), 'utf8')));
  }
  return papers;
}

/** Keeps them with the run's logs, and shows the latest attempt's in `.task-manifest/`. */
export async function keepPapers(step: TaskStep, left: ReadonlyMap<string, string>, report: StepReport): Promise<void> {
  const { runtime, plan, task, order } = step;
  const { home } = runtime.session;
  const papers = new Map([['completion.md', completion(step, report)], ...left]);
  const kept = logFolder(home, plan.run, plan.stored.mission?.id ?? task.id);
  makeFolder(kept);
  for (const [name, text] of papers) await writeFile(join(kept, `${slug(task.id)}-${order.launch}-${name}`), text);
  if (plan.stored.mission) return;
  const shown = `outputs/${slug(task.id)}`;
  writeManifest(
    home.root,
    new Map([...papers].map(([name, text]) => [`${shown}/${name}`, text])),
    PAPERS.map((name) => `${shown}/${name}`),
  );
}

function completion({ task, order }: TaskStep, { outcome, reason, summary, evidence }: StepReport): string {
  const seen = bullets(evidence.map((item) => `${item.passed ? 'passed' : 'FAILED'}: ${describeEvidence(item)}`));
  const result = outcome === 'passed' ? 'Its checks passed.' : (reason ?? 'It was stopped.');
  const parts = [
    `# ${task.id}, attempt ${order.attempt}`,
    'Written by the runtime.',
    result,
    summary && `The worker said: ${summary}`,
    seen,
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
