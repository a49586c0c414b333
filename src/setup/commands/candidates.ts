// Every command that could be a check: from CI, from a task runner, or by an ecosystem's convention.
import { isIn, isSample } from '../../workspace/ecosystems/ecosystem.js';
import { githubJobs } from './ci/github.js';
import { gitlabJobs } from './ci/gitlab.js';
import { type Job, setsVariables } from './ci/job.js';
import { bound, follow } from './follow.js';
import { UV_LISTS } from './kinds/python-packages.js';
import { allSteps, type Flaw, isSameTool, type Part, type Step, type Survey, usesOf } from './model.js';
import { runners } from './runners/index.js';
import { purposeOfName } from './runners/runner.js';

export interface Candidate {
  origin: 'ci' | 'task' | 'convention';
  step: Step;
  /** What holds for it and for each of its steps. */
  flaw?: Flaw;
  /** The steps that CI runs before it. */
  after: Step[];
  /** Assignments to put before it. */
  variables: string[];
  isVariant?: boolean;
}

/** What makes a machine differ from a developer's. */
const PROVISIONS = /^(sudo )?(apt|apt-get|brew|docker|docker-compose|systemctl|service)\b|playwright install/;

export function ciCandidates(survey: Survey): { candidates: Candidate[]; isWhole: boolean } {
  const jobs = [...githubJobs(survey.files), ...gitlabJobs(survey.files)];
  const candidates = jobs.flatMap((job) => jobCandidates(job, survey));
  const hidesTask = ({ step }: Candidate): boolean => allSteps(step).some(({ isUnknownTask }) => isUnknownTask);
  return { candidates, isWhole: !jobs.some(({ isPartial }) => isPartial) && !candidates.some(hidesTask) };
}

function jobCandidates({ file, scripts, needs, doubt }: Job, survey: Survey): Candidate[] {
  const after: Step[] = [];
  // `uv run` keeps what an earlier `uv sync` installed, which a worktree has not run.
  const lists =
    scripts
      .flatMap(({ text }) => text.match(/\buv sync .*/g) ?? [])
      .join(' ')
      .match(UV_LISTS) ?? [];
  return scripts.flatMap(({ text, dir, variables, isVariant, ...script }) => {
    if (!survey.files.hasFolder(dir)) return [];
    const whole = text.replace(/\buv run (.*)/g, (_, rest: string) =>
      ['uv run', ...new Set(lists.filter((list) => !rest.includes(list))), rest].join(' '),
    );
    return follow(whole, { dir, file }, survey).map((step) => {
      const isProvided = after.some(
        (each) => PROVISIONS.test(each.command ?? '') || each.flaw?.reason.includes('background'),
      );
      const given = script.needs ?? needs;
      const reason = doubt ?? (isProvided ? 'CI installs or starts more for it first' : undefined);
      const flaw: Flaw | undefined = given
        ? { kind: 'harm', reason: `CI gives it ${given}` }
        : reason
          ? { kind: 'doubt', reason }
          : undefined;
      const candidate = {
        origin: 'ci' as const,
        step,
        flaw,
        after: [...after],
        variables,
        isVariant: isVariant || setsVariables(step),
      };
      after.push(step);
      return candidate;
    });
  });
}

/** The tasks in these folders whose names say that they are checks. */
export function taskCandidates(dirs: readonly string[], survey: Survey): Candidate[] {
  return dirs.flatMap((dir) =>
    runners
      .flatMap((runner) =>
        runner.offered(dir, survey).sort((a, b) => Number(b.name === 'test') - Number(a.name === 'test')),
      )
      .filter(({ name }) => purposeOfName(name) || name === 'check')
      .map(({ command, file }): Step => {
        const steps = follow(command, { dir, file }, survey);
        return steps.length === 1 && steps[0] ? steps[0] : { dir, file, command, steps: steps.map(bound) };
      })
      .map((step) => ({ origin: 'task' as const, step, after: [], variables: [] })),
  );
}

export function conventionCandidates(part: Part, fromCi: readonly Candidate[], survey: Survey): Candidate[] {
  const sound = fromCi
    .flatMap(({ step, flaw }) => (flaw ? [] : allSteps(step)))
    .flatMap(({ use, flaw }) => (use && !flaw ? use : []));
  return part.conventions.flatMap(({ command, doubt, needsSign }) =>
    follow(command, { dir: part.dir, file: part.manifest }, survey).map((step): Candidate => {
      const lacksSign = needsSign && !usesOf(step).every((use) => sound.some((other) => isSameTool(use, other)));
      const reason = lacksSign ? 'CI is not seen to run it in a form that can be taken over' : doubt;
      return {
        origin: 'convention',
        step,
        flaw: reason ? { kind: 'doubt', reason } : undefined,
        after: [],
        variables: [],
      };
    }),
  );
}

/** Whether all that it judges lies in the folder, and is no mere sample. */
export function isWithin({ step }: Candidate, top: string): boolean {
  const uses = usesOf(step);
  const inside = (dir: string): string => (top === '.' ? dir : dir.slice(top.length + 1));
  return (
    uses.length > 0 && uses.every(({ dir }) => isIn(dir, top)) && !isSample(inside(step.dir).replace(/^tests?$/, ''))
  );
}
