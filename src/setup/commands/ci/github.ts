import { z } from 'zod';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import { saysDeploy } from '../harms.js';
import { carriedVariables, hasOwnVariables, type Job, type JobScript } from './job.js';

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const values = z.record(z.string(), scalar.catch('')).catch({});
const runSettings = { 'working-directory': z.string().optional(), shell: z.string().optional() };
const defaults = z
  .object({ run: z.object(runSettings).optional() })
  .optional()
  .catch(undefined);
const common = {
  env: values,
  if: scalar.optional(),
  'continue-on-error': z.unknown().optional(),
  uses: z.string().optional(),
};
const stepSchema = z.object({
  ...common,
  ...runSettings,
  name: scalar.catch(''),
  run: scalar.optional(),
  with: values,
});
const jobSchema = z.object({
  ...common,
  defaults,
  'runs-on': z.unknown().optional(),
  services: z.record(z.string(), z.unknown()).catch({}),
  container: z.unknown().optional(),
  environment: z.unknown().optional(),
  steps: z.array(stepSchema).default([]),
});
const workflowSchema = z.object({
  on: z.unknown().optional(),
  env: values,
  defaults,
  jobs: z.record(z.string(), jobSchema),
});
type Workflow = z.infer<typeof workflowSchema>;
type WorkflowJob = z.infer<typeof jobSchema>;
type WorkflowStep = z.infer<typeof stepSchema>;

const SECRET = /\$\{\{[^}]*\bsecrets\.(?!GITHUB_TOKEN|CODECOV|COVERALLS)/;
const UNSTABLE_RUST = /nightly|miri|^clippy$/;

/** The jobs that judge a push or a pull request, those of the workflow with the likeliest name first. */
export function githubJobs(files: ProjectFiles): Job[] {
  const isMain = (path: string): number => Number(/\/(ci|tests?|main|build)\.\w+$/i.test(path));
  const paths = files.paths.filter((path) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path));
  return paths
    .sort((a, b) => isMain(b) - isMain(a))
    .flatMap((file) => {
      const workflow = files.data(file, 'yaml', workflowSchema);
      if (!workflow || !judgesChanges(workflow.on) || /\/(deploy|publish|pages|docs?|bench|fuzz)[^/]*$/i.test(file))
        return [];
      return Object.values(workflow.jobs)
        .filter(isOrdinary)
        .map((job) => jobOf(file, workflow, job));
    });
}

function judgesChanges(on: unknown): boolean {
  const events = JSON.stringify(on ?? 'push');
  const isForTags = /"push":\{"tags":/.test(events) && !events.includes('"branches');
  return /"(pull_request|merge_group|workflow_call)"/.test(events) || (events.includes('"push"') && !isForTags);
}

function isOrdinary(job: WorkflowJob): boolean {
  const testsAnother = job.steps.some(
    (step) =>
      step.uses?.startsWith('actions/checkout') && step.with.repository && !step.with.repository.includes('${{'),
  );
  return (
    !testsAnother && !job.environment && job['continue-on-error'] !== true && !/^windows/i.test(String(job['runs-on']))
  );
}

function jobOf(file: string, workflow: Workflow, job: WorkflowJob): Job {
  const env = { ...workflow.env, ...job.env };
  const { 'working-directory': folder = '.', shell = 'bash' } = { ...workflow.defaults?.run, ...job.defaults?.run };
  const checkout = job.steps.find(({ uses }) => uses?.startsWith('actions/checkout'))?.with.path ?? '.';
  const scripts = job.steps.flatMap((step): JobScript[] => {
    const text = step.run ?? commandOfAction(step);
    if (!text || step['continue-on-error'] === true || !/^(ba)?sh\b/.test(step.shell ?? shell)) return [];
    if (saysDeploy(step.name)) return [];
    const dir = pathFrom(step['working-directory'] ?? step.with['working-directory'] ?? folder);
    return [
      {
        text: text.replace(/\$\{\{[\s\S]*?\}\}(?!\})/g, '$_').replace(/\\\$_/g, '$_'),
        dir: dir === pathFrom(checkout) ? '.' : dir,
        variables: carriedVariables({ ...env, ...step.env }),
        needs: SECRET.test(JSON.stringify(step.env)) ? 'secrets' : undefined,
        isVariant:
          hasOwnVariables(step.env) ||
          /matrix\.|runner\.os/.test(step.if ?? '') ||
          /^macos/i.test(String(job['runs-on'])),
      },
    ];
  });
  const [service] = Object.keys(job.services);
  const toolchains = job.steps.flatMap((step) => [
    /rust-toolchain@(.*)/.exec(step.uses ?? '')?.[1],
    step.with.toolchain,
    /rustup (?:default|override set) (.*)/.exec(step.run ?? '')?.[1],
  ]);
  const doubt = job.container ? 'CI runs it in a container' : undefined;
  return {
    file,
    scripts,
    needs: service ? `the service ${service}` : SECRET.test(JSON.stringify(env)) ? 'secrets' : undefined,
    doubt: toolchains.some((name) => UNSTABLE_RUST.test(name ?? '')) ? 'CI runs it on nightly Rust' : doubt,
    isPartial: job.uses?.startsWith('./') === false || job.steps.some(({ uses }) => uses?.startsWith('./')),
  };
}

/** Actions that stand for one command. */
function commandOfAction({ uses = '', with: given }: WorkflowStep): string | undefined {
  if (uses.startsWith('golangci/golangci-lint-action')) return 'golangci-lint run';
  if (uses.startsWith('actions-rs/cargo') && !given['use-cross']) return `cargo ${given.command} ${given.args ?? ''}`;
  return undefined;
}
