import { z } from 'zod';
import { listed } from './listed.js';

const names = z.array(z.string()).readonly();

/** What a command may reach from a sandbox: paths, hosts, and the variables that it inherits. */
export const accessSchema = z.object({ read: names, write: names, network: names, env: names }).partial();
export type Access = z.infer<typeof accessSchema>;

/** What a sandbox kept from a command. `allow` is the entry under `sandbox.KIND` that allows it, where any can. */
export const denialSchema = z.object({ kind: accessSchema.keyof(), what: z.string(), allow: z.string().optional() });
export type Denial = z.infer<typeof denialSchema>;

/** Where this is present, the sandbox was on. `line` is the whole setting, with what allows those denials. */
export const sandboxedSchema = z.object({ denied: z.array(denialSchema), line: z.string().optional() });
export type Sandboxed = z.infer<typeof sandboxedSchema>;

export function joinAccess(...all: (Access | undefined)[]): Required<Access> {
  const of = (kind: keyof Access): string[] => [...new Set(all.flatMap((access) => access?.[kind] ?? []))];
  return { read: of('read'), write: of('write'), network: of('network'), env: of('env') };
}

const VERBS = { read: 'reading', write: 'writing', network: 'reaching', env: 'the variable' };

/** The text, and after it each denial that it does not tell of, with the line of settings that allows them. */
export function withDenials(text: string, sandbox: Sandboxed | undefined): string {
  const named = ({ kind, what }: Denial): string => `${VERBS[kind]} ${what}`;
  const untold = sandbox?.denied.filter((denial) => !text.includes(named(denial))) ?? [];
  if (untold.length === 0) return text;
  const [open, closed] = [untold.filter(({ allow }) => allow), untold.filter(({ allow }) => !allow)];
  return [
    text.trimEnd().replace(/[^.!?]$/, '$&.'),
    open.length > 0 &&
      `The sandbox denied ${listed(open.map(named))}. To allow that, change the setting in troupe.yaml to \`${sandbox?.line}\`.`,
    closed.length > 0 && `The sandbox denied ${listed(closed.map(named))}, which stays closed.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** What a command that was denied these is to be told, under the setting `present`. */
export function sandboxedWith(denied: Denial[], present: Access): Sandboxed {
  const wanted = denied.flatMap(({ kind, allow }): Access[] => (allow ? [{ [kind]: [allow] }] : []));
  if (wanted.length === 0) return { denied };
  const inYaml = (entry: string): string =>
    /^(~\/|[a-z/.])[\w/.@-]*(:\d+)?$/i.test(entry) ? entry : JSON.stringify(entry);
  const lists = Object.entries(joinAccess(present, ...wanted)).flatMap(([kind, entries]) =>
    entries.length > 0 ? `${kind}: [${entries.map(inYaml).join(', ')}]` : [],
  );
  return { denied, line: `sandbox: { ${lists.join(', ')} }` };
}
