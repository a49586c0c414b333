// Members that are A2A agents elsewhere. Only troupe.yaml says where one is, and it can only be asked.
import type { MemberSettings } from './model.js';
import type { WrittenSettings } from './schema/settings.js';
import { type Fault, fault, type KeyPath, quote } from './source/source.js';

export interface RemoteMember {
  name: string;
  /** As written. Without one, its card's description is its domain. */
  domain?: string;
  url: string;
  tokenEnv?: string;
}

export function remotesIn({ members = [] }: WrittenSettings): RemoteMember[] {
  return members.flatMap(({ name, domain, a2a: url, token_env: tokenEnv }) =>
    url === undefined ? [] : { name, domain, url, tokenEnv },
  );
}

/** `declared` are those of troupe.yaml, which may have made an ordinary member of one that the roster has as remote. */
export function remoteNames(declared: readonly MemberSettings[], roster: readonly MemberSettings[] = []): Set<string> {
  const latest = new Map([...roster, ...declared].map(({ name, isRemote }) => [name, isRemote]));
  return new Set([...latest].flatMap(([name, isRemote]) => (isRemote ? name : [])));
}

/** Of the `members` of a contract, whoever wrote it. Its author could otherwise have any variable sent anywhere. */
export function remoteKeyFaults({ members = [] }: WrittenSettings, remote: ReadonlySet<string>): Fault[] {
  return members.flatMap(({ name, a2a }, index) => {
    if (a2a === undefined) return onlyAskedFaults(name, remote, ['members', index, 'name'], 'Remove this entry.');
    const problem = '`a2a` and `token_env` say where questions and a token are sent, so a contract cannot set them';
    return fault('schema', ['members', index, 'a2a'], problem, 'Only a person adds a remote member, in troupe.yaml.');
  });
}

export function onlyAskedFaults(
  name: string | undefined,
  remote: ReadonlySet<string>,
  path: KeyPath,
  advice: string,
): Fault[] {
  return name !== undefined && remote.has(name) ? [fault('schema', path, onlyAsked(name), advice)] : [];
}

export function onlyAsked(name: string): string {
  return `${quote(name)} is a remote agent, which can only be asked: it owns no paths, and does and reviews no work`;
}
