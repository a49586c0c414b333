// What the hooks of the pre-commit framework run.
import { z } from 'zod';
import { shellWord } from '../../common/shell-word.js';
import type { ProjectFiles } from '../project-files.js';
import type { Call } from './model.js';

const words = z.array(z.coerce.string()).optional();
const hookSchema = z.object({
  id: z.string(),
  entry: z.string().optional(),
  language: z.string().optional(),
  args: words,
  stages: words,
});
const configSchema = z.object({
  default_stages: words,
  repos: z.array(z.object({ hooks: z.array(hookSchema).default([]) })),
});

/** A hook of another repository is known only by its id. These mend what they find, unless they are told to check. */
const MENDS =
  /(^|-)(fix(er)?|format(ter)?|sort(er)?|imports|tidy|generate|lock|export)(-|$)|fmt|fumpt|upgrade|^(black|prettier|autoflake|autopep8|yapf|pycln|nbstripout|typos|doctoc|biome-check|trailing-whitespace|mixed-line-ending|add-trailing-comma|insert-license|remove-)/;

export function preCommitScripts({ args }: Call, files: ProjectFiles): string[] {
  if (!/^(run|hook-impl)$/.test(args[0] ?? 'run')) return [];
  const config = files.data('.pre-commit-config.yaml', 'yaml', configSchema);
  const hooks = config?.repos.flatMap(({ hooks }) => hooks) ?? [];
  const named = hooks.filter(({ id }) => args.includes(id));
  return (named.length > 0 ? named : hooks).flatMap(({ id, entry, language, args: own = [], stages }) => {
    const isRun = (stages ?? config?.default_stages)?.some(
      (stage) => /^(pre-)?commit$/.test(stage) || args.join(' ').includes(stage),
    );
    if (isRun === false || language === 'pygrep' || language === 'fail') return [];
    const mends =
      MENDS.test(id) && !id.startsWith('check-') && !own.some((arg) => /^--(check|diff|dry-run|fix=no)/.test(arg));
    const start = entry ?? (mends ? `${shellWord(id)} --fix` : shellWord(id.replace(/^ruff-/, 'ruff ')));
    return [start, ...own.map(shellWord)].join(' ');
  });
}
