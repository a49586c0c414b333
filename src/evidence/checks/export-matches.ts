import { clip } from '../../common/caps.js';
import type { CheckOf, Output } from '../../contract/model.js';
import type { Evidence } from '../evidence.js';
import type { ExportQuestion } from '../exports/question.js';
import { askThread } from '../exports/thread.js';
import type { Subject } from '../subject.js';

/** Every output that declares the name must match. If none declares it, one of them must export it. */
export async function run({ name }: CheckOf<'export_matches'>, subject: Subject): Promise<Evidence[]> {
  const { outputs, tree } = subject;
  if (outputs.length === 0) {
    const problem = `There is no output that could export ${name}.`;
    return [{ kind: 'export', path: '', line: null, name, tree, passed: false, problem }];
  }
  const { dir: root, access } = await subject.checkout(subject.commit);
  const readable = subject.supervisor.isSandboxed ? [root, ...(access.read ?? [])] : undefined;
  const declaring = outputs.filter(({ exports }) => exports.some((each) => each.name === name));
  const evidence: Evidence[] = [];
  for (const output of declaring.length > 0 ? declaring : outputs) {
    const item = await examine(output, name, { root, readable }, subject);
    if (item.passed && declaring.length === 0) return [item];
    evidence.push(item);
  }
  return declaring.length > 0 ? evidence : evidence.slice(0, 5);
}

async function examine(
  { file, exports }: Output,
  name: string,
  place: Pick<ExportQuestion, 'root' | 'readable'>,
  subject: Subject,
): Promise<Evidence> {
  const signature = exports.find((each) => each.name === name)?.signature;
  const others = [...exports, ...subject.outputs.flatMap((output) => output.exports)];
  const question = { ...place, file, name, signature, others };
  const { line, found, problem } = await askThread(question, subject.timeoutMs, subject.signal);
  return {
    kind: 'export',
    path: file,
    line,
    name,
    ...(found && { found: clip(found, 600) }),
    tree: subject.tree,
    passed: !problem,
    ...(problem && { problem: clip(problem, 1000) }),
  };
}
