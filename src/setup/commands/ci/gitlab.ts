import { z } from 'zod';
import type { ProjectFiles } from '../../project-files.js';
import { saysDeploy } from '../harms.js';
import { carriedVariables, hasOwnVariables, type Job } from './job.js';

const FILE = '.gitlab-ci.yml';

const lines = z.preprocess((value) => [value].flat(10), z.array(z.string().catch('$_'))).optional();
const jobSchema = z.object({
  script: lines,
  before_script: lines,
  extends: lines,
  services: z.array(z.unknown()).optional(),
  variables: z.record(z.string(), z.coerce.string()).optional(),
  environment: z.unknown().optional(),
  secrets: z.unknown().optional(),
  allow_failure: z.unknown().optional(),
  stage: z.coerce.string().optional(),
  when: z.string().optional(),
});
type GitlabJob = z.infer<typeof jobSchema>;

export function gitlabJobs(files: ProjectFiles): Job[] {
  const whole = files.data(FILE, 'yaml', z.record(z.string(), z.unknown())) ?? {};
  const read = (value: unknown): GitlabJob => jobSchema.safeParse(value).data ?? {};
  const extended = (name: string, depth = 0): GitlabJob => {
    const own = read(whole[name]);
    const bases = depth < 3 ? (own.extends ?? []).slice(0, 5).map((base) => extended(base, depth + 1)) : [];
    return Object.assign({}, ...bases, own);
  };
  return Object.keys(whole).flatMap((name): Job[] => {
    const own = extended(name);
    const job = { ...read(whole), ...read(whole.default), ...own };
    if (name.startsWith('.') || !own.script || job.environment || job.allow_failure === true || job.when === 'manual')
      return [];
    if (saysDeploy(name) || saysDeploy(job.stage ?? '')) return [];
    const text = [...(job.before_script ?? []), ...own.script].join('\n');
    const variables = carriedVariables({ ...read(whole).variables, ...own.variables });
    const needs = job.services?.length ? 'services' : job.secrets ? 'secrets' : undefined;
    const scripts = [{ text, dir: '.', variables, isVariant: hasOwnVariables(own.variables ?? {}) }];
    return [{ file: FILE, scripts, needs, isPartial: 'include' in whole }];
  });
}
