import type { MemberSettings, Task } from '../../contract/model.js';
import { matchesAny, overlaps } from '../../contract/paths/boundary.js';
import { defaultOwners } from '../../contract/validation/owners.js';

/**
 * The owner of a task that a planner wrote. Work in a member's paths is that member's. Other work makes a lasting
 * member only at L3, where the planner asks for one or a mission needs one.
 */
export function ownerOf(task: Task, members: MemberSettings[], isTeam: boolean): string {
  const closest = defaultOwners(members, []);
  const holders = [...task.outputs.map(({ file }) => file), ...task.allowedPaths]
    .filter((path) => members.some(({ paths }) => matchesAny(paths, path)))
    .map((path) => closest({ id: task.id, outputs: [], allowedPaths: [path] }));
  const share = (name: string): number => holders.filter((holder) => holder === name).length;
  const [largest] = [...new Set(holders)].sort((a, b) => share(b) - share(a));
  if (largest !== undefined) return holders.includes(task.owner) ? task.owner : largest;
  if (members.some(({ name }) => name === task.owner)) return task.owner;
  if (!isTeam) return 'leader';
  return task.owner || (task.kind === 'mission' ? closest(task) : 'leader');
}

/** A new member cannot be given what one of the team already has. */
export function trespasses(added: MemberSettings[], team: MemberSettings[]): string[] {
  const meet = (a: string[], b: string[]): boolean =>
    overlaps({ files: [], allowed: a, forbidden: [] }, { files: [], allowed: b, forbidden: [] });
  return added.flatMap((member) =>
    team
      .filter(({ paths }) => meet(paths, member.paths))
      .map(
        ({ name }) => `The paths of the new member ${member.name} overlap those of ${name}. Give that work to ${name}.`,
      ),
  );
}
