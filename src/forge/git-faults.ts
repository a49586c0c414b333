import { ForgeError, type ForgeFault } from './forge.js';

const DOWN = 'Check the network and the proxy, or try again later.';

/** The first that fits what git said. */
const FAULTS: [RegExp, ForgeFault, string][] = [
  [/returned error: 429|rate limit/i, 'forge-limit', 'Wait, or give Troupe a token of its own.'],
  // Two pushes at once, or a fault of the server's own, also come as a rejection.
  [/cannot lock ref|failed to (update ref|lock)|incorrect old value|internal server error/i, 'forge-down', DOWN],
  [/`?workflows?`? (scope|permission)/i, 'forge-refused', 'Give the token the right to change workflows.'],
  [/\[remote rejected\]/, 'forge-refused', 'Allow it on the forge, or push by hand.'],
  [
    /Permission denied \(|Host key verification failed/,
    'forge-token',
    'ssh must get in with no prompt: add your key to its agent, and connect once by hand.',
  ],
  [
    /returned error: 403|not authorized to|permission to .*denied/i,
    'forge-token',
    'The token or key lacks the right to that: give it write access to the repository, or give Troupe another.',
  ],
  [
    /Authentication (failed|required)|Authorization error|could not read (Username|Password)|credentials for .* not found|returned error: 401|repository .*not found|cannot find repository|permission denied/i,
    'forge-token',
    'The token or key is wrong, has expired, or has no write access to that repository: give Troupe another.',
  ],
  [
    /\(missing\)|missing or corrupt local objects|Unable to find source/i,
    'forge-refused',
    'Run `git lfs push` in the clone that has those files.',
  ],
  [
    /returned error: 413|HTTP 413|too large|quota (exceeded|reached)|over (its )?(data )?quota|LFS budget/i,
    'forge-refused',
    'Make the change smaller, or raise the limit on the forge.',
  ],
  [/invalid refspec|bad object|not a valid/i, 'forge-refused', 'Check the branch and the commit.'],
];

const MOST_SAID = 1500;

/** `said` must have its secrets hidden already. */
export function gitFault(what: string, said: string): ForgeError {
  const [, code, advice] = FAULTS.find(([pattern]) => pattern.test(said)) ?? [said, 'forge-down', DOWN];
  const lines = said.split('\n').map((line) => line.replace(/^remote:/, '').trim());
  const words = lines
    .filter((line) => !/^(hint:|error: failed to push some|error:$|To \S+$|Done$|$)/.test(line))
    .join('\n');
  const end = words.length > MOST_SAID ? `…${words.slice(-MOST_SAID)}` : words;
  return new ForgeError(code, `${what} failed. Git says: ${end}\n${advice}`);
}
