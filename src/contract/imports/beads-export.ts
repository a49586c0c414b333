import { shellWord } from '../../common/shell-word.js';

/** beads keeps its issues in a database, and by default writes no file. Undefined for a path that is not beads'. */
export function exportAdvice(path: string): string | undefined {
  const beside = /^(.*\/)?\.beads(?=\/|$)/.exec(path)?.[0];
  if (!beside && !/(^|\/)issues\.jsonl$/.test(path)) return undefined;
  const file = shellWord(/\.jsonl$/.test(path) ? path : `${beside}/issues.jsonl`);
  return `beads does not export by default: \`bd export -o ${file}\` writes its present issues.`;
}
