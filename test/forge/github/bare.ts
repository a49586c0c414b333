// The git side of a repository, which the emulator lacks.
import { execFile } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { git } from '../../support/repository.js';

const HOOK = `#!/bin/sh
while read -r old new ref; do
  if grep -qxF "$ref" protected; then
    echo "error: GH006: Protected branch update failed for $ref." >&2
    exit 1
  fi
done
`;

export class Bare {
  heads = new Map<string, string>();

  constructor(
    private readonly dir: string,
    local: string,
  ) {
    mkdirSync(join(dir, 'hooks'), { recursive: true });
    writeFileSync(join(dir, 'hooks/pre-receive'), HOOK, { mode: 0o755 });
    writeFileSync(join(dir, 'protected'), '');
    git(dir, 'init', '--quiet', '--bare', '--initial-branch=main');
    git(dir, 'fetch', '--quiet', local, 'refs/heads/*:refs/heads/*');
    this.readHeads();
  }

  protect(branch: string) {
    appendFileSync(join(this.dir, 'protected'), `refs/heads/${branch}\n`);
  }

  /** Undefined at a conflict. */
  merge(base: string, head: string, message: string, isSquash: boolean) {
    const onto = this.heads.get(base) ?? '';
    let tree;
    try {
      tree = git(this.dir, 'merge-tree', '--write-tree', onto, head);
    } catch (error) {
      if ((error as { status?: number }).status === 1) return undefined;
      throw error;
    }
    const commit = git(this.dir, 'commit-tree', tree, '-m', message, '-p', onto, ...(isSquash ? [] : ['-p', head]));
    git(this.dir, 'update-ref', `refs/heads/${base}`, commit, onto);
    this.readHeads();
    return commit;
  }

  /** Answers git's smart protocol. `path` is what follows the repository's name. */
  async serve({ method, headers }: IncomingMessage, path: string, query: string, body: Buffer, login: string) {
    const env = {
      PATH: process.env.PATH,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: headers['git-protocol']?.toString(),
      PATH_TRANSLATED: this.dir + path,
      QUERY_STRING: query,
      REQUEST_METHOD: method,
      REMOTE_USER: login,
      CONTENT_TYPE: headers['content-type'],
      CONTENT_LENGTH: `${body.length}`,
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    };
    const output = await new Promise<Buffer>((resolve) => {
      const child = execFile('git', ['http-backend'], { env, encoding: 'buffer', maxBuffer: 2 ** 28 }, (_, out) =>
        resolve(out),
      );
      child.stdin?.on('error', () => {}).end(body);
    });
    if (path === '/git-receive-pack') this.readHeads();
    const end = output.indexOf('\r\n\r\n');
    const lines = output.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...rest } = Object.fromEntries(lines.map((line) => line.split(': ')));
    return { status: Number.parseInt(Status, 10), headers: rest, body: output.subarray(end + 4) };
  }

  private readHeads() {
    const lines = git(this.dir, 'for-each-ref', '--format=%(refname:strip=2) %(objectname)', 'refs/heads').split('\n');
    this.heads = new Map(lines.map((line) => line.split(' ') as [string, string]));
  }
}
