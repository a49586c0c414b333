// Does a draw's work with no Troupe, to try the draws and the judge against each other.
import { must } from './shell.js';

const BRANCH = 'direct';

export async function directly({ tasks }, { repository, env }) {
  const sh = (command) => must(['sh', '-c', command], repository, env);
  await sh(`git switch --quiet --create ${BRANCH}`);
  // Bad work goes last, or another task's `npm install` would mend its lockfile.
  for (const { work } of tasks.toSorted((one, other) => one.isBad - other.isBad)) await sh(work);
  // Good work may need its formatter.
  const formatted = tasks.filter(({ kind, isBad }) => kind === 'mending' && !isBad);
  for (const check of formatted.flatMap(({ checks }) => checks)) await sh(`${check}; true`);
  await sh('git add --all && git commit --quiet --message Work');
  return { branch: BRANCH };
}
