import { type Step, stepsOf, waysAfter } from '../../machines/steering/waits.js';
import { needsPublishing } from '../../views/forge.js';
import type { RunView } from '../../views/run-view.js';

/** What a person may type next, for an accepted run. */
export function forgeSteps({
  run,
  head,
  forge,
  pullRequest,
}: Pick<RunView, 'run' | 'head' | 'forge' | 'pullRequest'>): Step[] {
  if (forge?.state !== 'waiting') {
    if (pullRequest && pullRequest.state !== 'open') return [];
    return [
      ...(needsPublishing({ head, forge, pullRequest })
        ? [[`pr ${run}`, 'push it, and open or update its pull request'] satisfies Step]
        : []),
      ...(forge?.state === 'ended'
        ? []
        : [['host', 'while it runs, the owners see to CI, comments and conflicts'] satisfies Step]),
    ];
  }
  return [[`diff --run ${run}`, 'see the change'], ...stepsOf(waysAfter('forgeQuestion', run, forge.waitId))];
}
