import { shortHash } from '../../common/caps.js';
import { bullets, code, fenced, paragraphs } from '../../contract/manifest/markup.js';
import { groupSection } from '../../contract/manifest/task-prompt.js';
import { manualChecksOf } from '../../contract/model.js';
import { describeEvidence } from '../../evidence/describe.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { FoundCaution } from '../../evidence/find-cautions.js';
import { queueState } from '../../store/machine-state.js';
import { landings } from '../shared/landings.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import { commandsOf, listExclusive } from '../shared/task-checks.js';
import type { WorkerSetup } from '../shared/worker-setup.js';
import { remarksForReview } from './feedback.js';
import { pointOf } from './point.js';
import { quoteSteers } from './steered-call.js';
import { describeTaken } from './taken-paths.js';
import type { TaskStep } from './task-step.js';

interface Reviewed {
  base: string;
  commit: string;
  diff: string;
  evidence: readonly Evidence[];
  cautions: readonly FoundCaution[];
  /** Those that the task lands with whose work is in the reviewer's folder. */
  present?: string[];
}

export async function reviewPrompt(step: TaskStep, setup: WorkerSetup, reviewed: Reviewed): Promise<string> {
  const { task, order } = step;
  const { base, diff, evidence, cautions, present } = reviewed;
  const checks = [...task.checks, ...(await step.projectChecks())];
  const ran = evidence.flatMap((item) => (item.kind === 'command' ? item.command : []));
  const text = prompt('review', {
    ...(await pointOf(step, setup.scratch)),
    task: task.id,
    description: paragraphs(
      task.description,
      groupSection(step.partners, present),
      await remarksForReview(step, setup.scratch),
    ),
    criteria: bullets([...task.acceptanceCriteria, ...task.testRequirements]),
    steers: quoteSteers(step.steers),
    evidence: bullets(evidence.map(describeEvidence)),
    toCome: bullets([...new Set(commandsOf(checks))].filter((command) => !ran.includes(command)).map(code)),
    manual: bullets(manualChecksOf(task)),
    landed: await describeLanded(step, base),
    base,
    diff: fenced(diff, 'diff'),
    answers: describeAnswers(order.answers),
    taken: await describeTaken(step, reviewed),
    exclusiveChecks: listExclusive(checks),
    reportFile: setup.reportFile,
  });
  return cautions.length > 0 ? `${text}\n${describeCautions(cautions)}` : text;
}

export function describeCautions(cautions: readonly FoundCaution[]): string {
  const each = cautions.map(({ kind, message, output }) =>
    paragraphs(`\`${kind}\`: ${message}`, output?.trim() ? fenced(output.trimEnd()) : ''),
  );
  return prompt('cautions', { cautions: paragraphs(...each) });
}

/** Where the diff is only a repair of work that is on the branch already. */
async function describeLanded({ runtime, plan, order }: TaskStep, base: string): Promise<string> {
  const { accepted } = await queueState(runtime, plan);
  if (!accepted.includes(order.index) && !plan.legacyOf(order.index)?.commit) return '';
  const own = (await landings(runtime, plan, base)).filter(({ index }) => index === order.index);
  if (own.length === 0) return '';
  const commits = own.map(({ commit }) => code(`git show ${shortHash(commit)}`)).join(', ');
  return paragraphs(
    `That work: ${commits}.`,
    order.failure ? `Why it was taken up again: ${order.failure.reason}` : '',
  );
}
