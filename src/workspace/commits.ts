import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { type Git, operand } from './git.js';
import type { LoggedCommit } from './workspace.js';

/** Makes commits with no hook, and with no need of a git identity. */
export class Committer {
  private identity: Promise<string[]> | undefined;

  constructor(private readonly git: Git) {}

  /** `commit-tree` does not read this setting itself. */
  async signs(): Promise<boolean> {
    return (await this.git.text(['config', '--type=bool', '--default=false', 'commit.gpgsign'])) === 'true';
  }

  async commit(tree: string, parents: readonly string[], message: string, sign: boolean): Promise<string> {
    this.identity ??= missingIdentity(this.git);
    const args = [
      'commit-tree',
      sign ? '--gpg-sign' : '--no-gpg-sign',
      ...parents.flatMap((parent) => ['-p', operand(parent)]),
      operand(tree),
    ];
    const input = `${message.replaceAll('\0', '').trimEnd()}\n`;
    const config = ['i18n.commitEncoding=UTF-8', ...(await this.identity)];
    const result = await this.git.attempt(args, { input, config });
    if (result.ok) return result.stdout.toString().trim();
    if (!sign) throw this.git.failure('commit-tree', result);
    const fault = 'commit.gpgsign is on, and no signed commit could be made. Your checkout was not changed';
    const advice = 'Make `git commit -S` work here, and apply again';
    throw new TroupeError('signing-failed', printable(`${fault}. ${advice}. Git says:\n${result.stderr}`));
  }
}

export async function readLog(git: Git, from: string, to: string, mentioning?: string): Promise<LoggedCommit[]> {
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H %at %P%n%B%x00'];
  const only = mentioning === undefined ? [] : ['--fixed-strings', `--grep=${mentioning}`];
  const range = ['--topo-order', '--reverse', operand(to), `^${operand(from)}`, '--'];
  return (await git.records(['rev-list', ...format, ...only, ...range])).map((record) => {
    const [header = '', ...lines] = record.trim().split('\n');
    const [id = '', authored = '', ...parents] = header.trim().split(' ');
    return { id, parents, authored, message: lines.join('\n') };
  });
}

/** Settings that stand in for what the user's identity lacks. Git's own variables, if set, still come first. */
async function missingIdentity(git: Git): Promise<string[]> {
  const known = (await git.attempt(['config', '--get-regexp', '^user\\.(name|email)$', '.'])).stdout.toString();
  return [
    ...(/^user\.name /m.test(known) ? [] : ['user.name=Troupe']),
    ...(/^user\.email /m.test(known) ? [] : [`user.email=${process.env.EMAIL || 'troupe@localhost'}`]),
  ];
}
