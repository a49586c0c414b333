import { isAlias, isMap, parseDocument, stringify, visit } from 'yaml';
import { serialChains } from '../graph/cycles.js';
import { isRecord } from '../source/source.js';
import { cleanText } from '../source/text.js';
import { yamlSource } from '../source/yaml-source.js';
import { readEntry } from './entry.js';

/** The contract with each cycle made a serial chain, in the order written. Throws a ContractError on bad syntax. */
export function repairCycles(text: string, file = 'contract'): string {
  const clean = cleanText(text, file);
  const { value } = yamlSource(clean, file);
  if (!isRecord(value) || !Array.isArray(value.tasks)) return text;
  const written: unknown[] = value.tasks;
  const entries = written.map((task, index) => readEntry(task, index, () => ''));
  const chains = serialChains([...new Map(entries.map(({ task }) => [task.id, task])).values()]);
  if (chains.size === 0) return text;
  const edits = entries.flatMap((entry, index) => {
    const ids = chains.get(entry.task.id);
    return ids ? { index, key: String(entry.at('depends_on').at(-1)), ids } : [];
  });
  const isJson = clean.trimStart().startsWith('{');
  const inPlace = isJson ? undefined : editedInPlace(clean, edits);
  if (inPlace !== undefined) return inPlace;
  for (const { index, key, ids } of edits) written[index] = { ...(written[index] as object), [key]: ids };
  return isJson ? `${JSON.stringify(value, null, 2)}\n` : stringify(value, { lineWidth: 0 });
}

/** Keeps comments and layout. Not where there are aliases, through which an edit would reach other tasks. */
function editedInPlace(text: string, edits: { index: number; key: string; ids: string[] }[]): string | undefined {
  // Under the failsafe schema every scalar is text, and is written back as it was spelt.
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  let isSafe = document.errors.length === 0;
  visit(document, (_, node) => {
    if (isAlias(node)) isSafe = false;
  });
  if (!isSafe) return undefined;
  for (const { index, key, ids } of edits) {
    const task = document.getIn(['tasks', index]);
    if (isMap(task)) task.set(key, document.createNode(ids, { flow: true }));
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
