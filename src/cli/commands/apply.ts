import { counted } from '../../common/counted.js';
import { codeOf } from '../../common/errors.js';
import { printableLine } from '../../common/printable.js';
import type { Applied } from '../../team/runs/deliver.js';
import { LIMIT_FLAGS } from '../command.js';
import { goOn } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const apply: CommandDefinition = {
  usage: 'apply [run]',
  summary: "bring a run's result to the current branch, checked again if that has moved",
  honours: LIMIT_FLAGS,
  example: 'troupe apply',
  run: (invocation) =>
    goOn(invocation, (team, options) => team.apply({ ...options, run: invocation.args[0] }), {
      describe: describeCommits,
      async interrupted(call) {
        const report = await call?.catch((error: unknown) => {
          if (codeOf(error) === 'half-applied') throw error;
          return undefined;
        });
        if (report?.applied) return report;
        invocation.say('Nothing was applied. Your checkout was not changed.');
        return undefined;
      },
    }),
};

function describeCommits({ applied, commits }: Applied): string {
  if (!applied) return 'Nothing was applied.';
  if (commits.length === 0) return 'Your branch had it already, so nothing was changed.';
  const lines = commits.map(({ commit, subject }) => `  ${commit.slice(0, 7)}  ${printableLine(subject)}`);
  return [`Added ${counted(commits.length, 'commit')}:`, ...lines].join('\n');
}
