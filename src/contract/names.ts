import { nameSome } from '../common/caps.js';
import { didYouMean } from '../common/nearest.js';
import { programNames } from './agent-kinds.js';
import { onlyAsked } from './remote-members.js';
import { type Fault, fault, type KeyPath, quote } from './source/source.js';

const RESERVED_MEMBERS = new Set(['leader', 'user', 'troupe-admission', 'troupe-queue']);

export function isReservedName(name: string): boolean {
  return RESERVED_MEMBERS.has(name);
}

export function memberNameFaults(name: string, path: KeyPath): Fault[] {
  if (!isReservedName(name)) return [];
  return [
    fault('schema', path, `the name ${quote(name)} is reserved, and cannot be a member's`, 'Choose another name.'),
  ];
}

export function agentNameFaults(
  name: string | undefined,
  defined: object,
  path: KeyPath,
  remote?: ReadonlySet<string>,
): Fault[] {
  const known = [...Object.keys(defined), ...programNames];
  if (name === undefined || known.includes(name)) return [];
  const advice = `${didYouMean(name, known, 1)} Define it under \`agents\`, or use one of: ${nameSome(known, 20)}.`;
  if (remote?.has(name)) return [fault('schema', path, onlyAsked(name), `Use one of: ${nameSome(known, 20)}.`)];
  return [fault('schema', path, `no agent is named ${quote(name)}`, advice.trim())];
}
