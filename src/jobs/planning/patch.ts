// A planner's amendment that names only what changes.
import { z } from 'zod';
import { nameSome } from '../../common/caps.js';
import { bullets } from '../../contract/manifest/markup.js';
import type { Contract } from '../../contract/model.js';
import { isRecord } from '../../contract/source/source.js';
import { writtenForm } from './contract-file.js';

const id = z.union([z.string(), z.number().transform(String)]);
const task = z.looseObject({ id });
// Models write null for what is absent, and one item for a list.
const list = <T extends z.ZodType>(item: T) => z.preprocess((value) => [value ?? []].flat(), z.array(item));
/** Also as an object whose keys are the ids. */
const byId = (value: unknown): unknown =>
  isRecord(value) && !('id' in value)
    ? Object.entries(value).map(([key, keys]) => (isRecord(keys) ? { ...keys, id: key } : keys))
    : value;

const patchSchema = z
  .strictObject({
    change: z.preprocess(byId, list(task)),
    add: list(task),
    remove: list(id),
    members: list(z.unknown()),
  })
  .partial();

/**
 * The whole contract, as a planner writes one, with the patch in it. `seen` is the contract in force, or the draft that
 * a person has asked to change. What that draft has already added or removed may be said again.
 */
export function patched(value: unknown, seen: Contract, inForce: Contract): { contract: object } | { problem: string } {
  const { data, error } = patchSchema.safeParse(value);
  if (!data) {
    const faults = error.issues.map(({ path, message }) => `\`${['patch', ...path].join('.')}\`: ${message}`);
    return {
      problem: `${bullets(faults)}\nA patch has \`change\` and \`add\`, which list tasks, and \`remove\`, which lists ids.`,
    };
  }
  const { change = [], add = [], remove = [], members = [] } = data;
  const written = writtenForm(seen);
  const tasks = new Map(written.tasks.map((each) => [String(each.id), each]));
  const former = new Map(writtenForm(inForce).tasks.map((each) => [String(each.id), each]));
  const faults: string[] = [];
  const unknown = (key: string, name: string): string =>
    `\`${key}\` names ${name}, which is no task. The ids are ${nameSome([...tasks.keys()], 30)}.`;

  for (const name of remove) if (!tasks.delete(name) && !former.has(name)) faults.push(unknown('remove', name));
  for (const each of add) {
    if (tasks.has(each.id) && former.has(each.id))
      faults.push(`There is a task ${each.id} already. Put it under \`change\`.`);
    else tasks.set(each.id, each);
  }
  for (const keys of change) {
    const old = tasks.get(keys.id) ?? former.get(keys.id);
    if (remove.includes(keys.id)) faults.push(`${keys.id} is under both \`change\` and \`remove\`.`);
    else if (!old) faults.push(unknown('change', keys.id));
    else
      tasks.set(keys.id, Object.fromEntries(Object.entries({ ...old, ...keys }).filter(([, each]) => each !== null)));
  }
  if (faults.length > 0) return { problem: bullets(faults) };
  return { contract: { ...written, members: [...(written.members ?? []), ...members], tasks: [...tasks.values()] } };
}
