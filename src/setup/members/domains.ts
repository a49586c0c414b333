// Cuts a project's code into domains: by its folders, and among loose files by what imports what.
import { posix } from 'node:path';
import { groupBy } from '../../common/group-by.js';
import { isIn } from '../../workspace/ecosystems/ecosystem.js';
import { pathFrom } from '../project-files.js';
import { stem } from './imports.js';

/** Code that changes together. Each of its `units` is a folder or a file, and the first gives it its name. */
export interface Domain {
  units: string[];
  sources: string[];
}

/** Folders that only hold domains. */
const CONTAINER = /^(packages|apps|services|crates|libs|internal|pkg|cmd|src|source|lib)$/;
/** It gathers the others, so its imports do not say what belongs together. */
const ENTRY = /(^|\/)(index|main|lib|mod|__init__|__main__)\.\w+$/;

/** Entry files are in no domain, and neither are the loose files of a Go package, which is one whole. */
export function findDomains(sources: readonly string[], graph: ReadonlyMap<string, string[]>, top: string): Domain[] {
  const unitOf = unitsIn(sources, top, sources.length);
  const isLoose = (unit: string): boolean => unitOf.get(unit) === unit;
  const domainOf = new Map<string, Domain>();
  for (const [source, unit] of unitOf) {
    if (isLoose(unit) && (ENTRY.test(unit) || unit.endsWith('.go'))) continue;
    // A header goes with its source, and `cart.rs` with the folder `cart`.
    const twin = isLoose(unit) ? stem(unit) : unit;
    const domain = domainOf.get(twin) ?? { units: [], sources: [] };
    if (!domain.units.includes(unit)) domain.units.push(unit);
    domain.sources.push(source);
    domainOf.set(twin, domain).set(source, domain);
  }
  const imports = sources.flatMap((user) => (graph.get(user) ?? []).map((imported) => ({ user, imported })));
  const importsOf = groupBy(imports, ({ imported }) => imported);

  // Loose files that serve only one other domain join it. That may leave others with only one to serve.
  const domains = new Set(domainOf.values());
  const largest = Math.max(2, sources.length * 0.6);
  for (let before = 0; before !== domains.size; ) {
    before = domains.size;
    for (const domain of domains) {
      if (!domain.units.every(isLoose)) continue;
      const served = new Set(
        domain.sources.flatMap((source) => importsOf.get(source) ?? []).flatMap(({ user }) => domainOf.get(user) ?? []),
      );
      served.delete(domain);
      const [only] = served;
      // In a chain of imports, all would end as one.
      if (!only || served.size > 1 || only.sources.length + domain.sources.length > largest) continue;
      only.units.push(...domain.units);
      only.sources.push(...domain.sources);
      for (const source of domain.sources) domainOf.set(source, only);
      domains.delete(domain);
    }
  }
  return [...domains];
}

/** The child of `folder` that holds each source. One that only holds domains or wraps them, as `src/shop` does, is looked into. */
function unitsIn(sources: readonly string[], folder: string, total: number): Map<string, string> {
  const childOf = (source: string): string => pathFrom(folder, posix.relative(folder, source).split('/')[0] ?? '');
  const units = new Map(sources.map((source) => [source, childOf(source)]));
  const folders = [...new Set(units.values())].filter((child) => !units.has(child));
  for (const child of folders) {
    const inside = sources.filter((source) => isIn(source, child));
    const isWrapper = folders.length === 1 && inside.length > total / 2;
    if (!isWrapper && !CONTAINER.test(posix.basename(child))) continue;
    for (const [source, unit] of unitsIn(inside, child, total)) units.set(source, unit);
  }
  return units;
}
