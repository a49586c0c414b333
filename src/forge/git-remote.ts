// The forge's repository, reached by its address and not by a remote's name, so that git moves no ref of the user's.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { atExit } from '../system/at-exit.js';
import type { Environment } from '../system/process.js';
import { withoutCredentials } from '../system/redact.js';
import { Git, type GitOptions, type GitResult, WITHOUT_INHERITED_GIT } from '../workspace/git.js';
import type { Location } from '../workspace/locate.js';
import { isObjectId } from '../workspace/trees.js';
import { ForgeError } from './forge.js';
import { gitFault } from './git-faults.js';
import type { Place } from './locate.js';
import type { Remote } from './remote.js';

export interface RemoteOptions {
  location: Location;
  place: Pick<Place, 'url' | 'gitUrl' | 'remotes'>;
  token: string;
  env: Environment;
  timeoutMs?: number;
}

const LISTING_MS = 60_000;
const TRANSFER_MS = 30 * 60_000;

/** Git runs with no terminal, so these are the only ways left to ask a person. */
const NO_PROMPT = {
  GCM_INTERACTIVE: 'never',
  GIT_ASKPASS: '',
  GIT_TERMINAL_PROMPT: '0',
  SSH_ASKPASS_REQUIRE: 'never',
};
/** Unlike a header, a helper is asked for one host only, wherever a redirect or an LFS server leads. */
const HELPER = `!f() { test "$1" != get || printf 'username=x-access-token\\npassword=%s\\n' "$TROUPE_GIT_TOKEN"; }; f`;
const FETCH = [
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-write-commit-graph',
  '--no-recurse-submodules',
];
const PUSH = ['--porcelain', '--no-verify', '--no-follow-tags', '--no-signed', '--no-recurse-submodules'];

export function gitRemote({ location, place, token, env, timeoutMs }: RemoteOptions): Remote {
  const { gitUrl } = place;
  const { origin } = new URL(place.url);
  const git = new Git(location.root, {
    env: { ...env, ...WITHOUT_INHERITED_GIT, ...NO_PROMPT, GIT_TRACE_REDACT: '1', LC_ALL: 'C' },
    config: [
      // The empty one turns off the user's helpers, which would store the token, or erase their own.
      `credential.${origin}.helper=`,
      `credential.${origin}.helper=${HELPER}`,
      'http.lowSpeedLimit=1',
      'http.lowSpeedTime=300',
    ],
  });

  async function exchange(what: string, args: string[], ms: number, options?: GitOptions): Promise<GitResult> {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), timeoutMs ?? ms);
    const release = atExit(() => stop.abort());
    try {
      const result = await git.attempt(args, { ...options, stop: stop.signal, env: { TROUPE_GIT_TOKEN: token } });
      if (result.ok || !stop.signal.aborted) return result;
      throw new Error(`it had not ended after ${(timeoutMs ?? ms) / 1000} seconds`);
    } catch (error) {
      throw new ForgeError('forge-down', `${what} failed: ${messageOf(error)}. Check the network and the proxy.`);
    } finally {
      clearTimeout(timer);
      release();
    }
  }

  function fault(what: string, { stdout, stderr }: GitResult): ForgeError {
    return gitFault(what, withoutCredentials(printable(`${stderr}\n${stdout}`)).replaceAll(token, '[hidden]'));
  }

  async function heads(branches: readonly string[]): Promise<Map<string, string>> {
    if (branches.length === 0) return new Map();
    const what = `Listing the branches of ${gitUrl}`;
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    const result = await exchange(what, ['ls-remote', '--heads', '--', gitUrl, ...refs], LISTING_MS);
    if (!result.ok) throw fault(what, result);
    const listed = [...result.stdout.toString().matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
    // Git takes each name for a pattern.
    return new Map(
      listed.flatMap(([, commit = '', branch = '']) => (branches.includes(branch) ? [[branch, commit]] : [])),
    );
  }

  async function usesLfs(commit: string): Promise<boolean> {
    const grep = ['grep', '-q', '-F', 'filter=lfs', commit, '--', '*.gitattributes'];
    const isUsed =
      existsSync(join(location.commonDir, 'lfs/objects')) ||
      (await git.attempt(grep, { env: { GIT_LITERAL_PATHSPECS: '0' } })).ok;
    return isUsed && (await git.attempt(['lfs', 'version'])).ok;
  }

  /** What the pre-push hook of Git LFS would do. */
  async function pushLfs(commit: string): Promise<void> {
    const what = `Pushing Git LFS files to ${gitUrl}`;
    // Git LFS would write what it finds out about these two into the user's settings.
    const caresForLocks = (await git.attempt(['config', '--get-regexp', '^lfs\\.(.*\\.)?locksverify$'])).ok;
    const config = [`lfs.${origin}.access=basic`, ...(caresForLocks ? [] : ['lfs.locksverify=false'])];
    const result = await exchange(what, ['lfs', 'push', gitUrl, commit], TRANSFER_MS, { config });
    if (!result.ok) throw fault(what, result);
  }

  return {
    heads,

    async fetch(branch) {
      const head = (await heads([branch])).get(branch);
      if (!head) return undefined;
      const what = `Fetching ${branch} from ${gitUrl}`;
      // Into no ref, so that two fetches have no lock to contend for.
      const result = await exchange(what, ['fetch', '--quiet', ...FETCH, '--', gitUrl, head], TRANSFER_MS);
      if (!result.ok) throw fault(what, result);
      return head;
    },

    async push(commit, branch) {
      const what = printable(`Pushing ${branch} to ${gitUrl}`);
      // An empty source would delete the branch, and one with a plus would force it.
      if (!isObjectId(commit) || /^0+$/.test(commit) || branch.includes(':'))
        throw new ForgeError('forge-refused', `${what} needs a commit's full id and a branch's name.`);
      if (await usesLfs(commit)) await pushLfs(commit);
      const result = await exchange(
        what,
        ['push', ...PUSH, '--', gitUrl, `${commit}:refs/heads/${branch}`],
        TRANSFER_MS,
      );
      if (result.ok) return true;
      if (/^!\t\S+\t\[rejected\] \((non-fast-forward|fetch first)\)/m.test(result.stdout.toString())) return false;
      throw fault(what, result);
    },

    async tryPush() {
      const what = `A trial push to ${gitUrl}`;
      const args = ['push', '--dry-run', ...PUSH, '--', gitUrl, 'HEAD:refs/heads/troupe/trial'];
      const result = await exchange(what, args, LISTING_MS);
      if (!result.ok) throw fault(what, result);
    },

    async upstream() {
      const read = async (...args: string[]): Promise<string> => (await git.attempt(args)).stdout.toString().trim();
      const current = await read('branch', '--show-current');
      if (!current || !place.remotes.includes(await read('config', `branch.${current}.remote`))) return undefined;
      return /^refs\/heads\/(.+)$/.exec(await read('config', `branch.${current}.merge`))?.[1];
    },
  };
}
