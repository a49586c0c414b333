/**
 * What a plain `npm test` leaves to `.ci/run`, so that it ends within five minutes on two cores. These suites run whole
 * teams by the dozen, or start a browser, a forge, a cluster or an agent program. A few central ones stay,
 * such as those of a goal, a crash and a false result.
 */
export const SLOW_SUITES = [
  'a2a/!(server)',
  'actors/growth',
  'agents/{plain-reports,sandboxed}',
  'agents/adapters/!(command|openai-compatible)',
  'bus/stored-teams',
  '{chaos,cluster,fresh-clone,package,sandbox,simulation}/*',
  'cli/{commands,daily,example-terminal,goal-file,slips}',
  'cli/board/board',
  'forge/pull-text',
  'forge/{gitea,github,story}/*',
  'jobs/planning/{amend,brief,early-check,small-jobs,vendors}',
  'jobs/shared/stalls',
  'jobs/task/{conversations,delegate}',
  'mcp/server',
  'scenarios/!(false-results|users-repository)',
  'setup/hook-checks',
  'team/notices/*',
  'team/traces/!(collector)',
  'team/runs/!(crash|scheduling)',
  'team/talk/!(mail)',
  'web/!(server)',
  'workspace/ahead',
  'workspace/ecosystems/*',
].map((suites) => `test/${suites}.test.ts`);
