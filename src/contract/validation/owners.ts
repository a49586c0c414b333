import { slug } from '../../common/slug.js';
import type { MemberSettings, Task } from '../model.js';
import { isReservedName } from '../names.js';
import { matchesAny } from '../paths/boundary.js';
import { GlobIndex } from '../paths/glob-index.js';
import { afterMoves, type Moves } from '../paths/holders.js';
import { remoteNames } from '../remote-members.js';

const LONGEST_NAME = 64;

export type DefaultOwner = (task: Pick<Task, 'id' | 'outputs' | 'allowedPaths'>) => string;

/** The member whose paths hold the outputs most closely, else a member named after the task. */
export function defaultOwners(members: MemberSettings[], roster: (MemberSettings & Moves)[]): DefaultOwner {
  const named = new Set(members.map(({ name }) => name));
  const remote = remoteNames(members, roster);
  const index = new GlobIndex<MemberSettings>();
  const moves = new Map(roster.map((entry) => [entry.name, entry]));
  const declared = members.map((member) => ({ ...member, paths: afterMoves(member.paths, moves.get(member.name)) }));
  for (const member of [...declared, ...roster.filter(({ name }) => !named.has(name))]) {
    for (const glob of member.paths) index.add(glob, member);
  }
  return ({ id, outputs, allowedPaths }) => {
    const paths = outputs.length > 0 ? outputs.map(({ file }) => file) : allowedPaths;
    for (const member of paths[0] === undefined ? [] : index.above(paths[0])) {
      if (paths.every((path) => matchesAny(member.paths, path))) return member.name;
    }
    if (isReservedName(id) || remote.has(id)) return `${id}-owner`;
    return id.length > LONGEST_NAME ? slug(id) : id;
  };
}
