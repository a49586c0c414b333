/**
 * What a plain `npm test` leaves to `.ci/run`, so that it ends within five minutes on two cores. These suites run whole
 * teams by the dozen, or start a browser, a forge, a cluster or an agent program. Of each area, one that is central stays.
 */
export const SLOW_SUITES = [
  'a2a/!(server)',
  'agents/{plain-reports,sandboxed}',
  'agents/adapters/!(command|openai-compatible)',
  'bus/stored-teams',
  '{chaos,cluster,fresh-clone,package,sandbox,simulation}/*',
  'cli/{daily,example-terminal,goal-file,slips}',
  'forge/pull-text',
  'forge/{gitea,github,story}/*',
  'jobs/planning/{amend,early-check,small-jobs,vendors}',
  'jobs/shared/stalls',
  'jobs/task/{conversations,delegate}',
  'scenarios/!(false-results|users-repository)',
  'setup/hook-checks',
  'team/notices/*',
  'team/traces/!(collector)',
  'team/runs/!(crash|groups|scheduling|waits)',
  'team/talk/!(mail|peers)',
  'web/!(server)',
  'workspace/ecosystems/*',
].map((suites) => `test/${suites}.test.ts`);
