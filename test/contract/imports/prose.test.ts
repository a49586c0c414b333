import { expect, test } from 'vitest';
import { renderDiagnostic } from '../../../src/contract/diagnostic.js';
import { readContractText } from '../../../src/contract/read.js';
import { errorsOf } from '../support.js';

const refusalOf = async (file: string, text: string) =>
  errorsOf(await readContractText(text, file))
    .map((error) => renderDiagnostic(error, 'error'))
    .join('\n');

test.each([
  ['todo.txt', 'tasks:\n- [ ] Add a.txt\n- [x] Add b.txt\n'],
  ['todo.txt', '{{name}} must go from every template.\n'],
  ['TODO', '[The design](design.md) says what to build.\n'],
  ['plan.md', '# Plan\n\nWrite this file:\n\n```yaml\ntasks:\n  - id: a\n```\n'],
  ['plan.md', '- [ ] Add a.txt\n- [ ] 2. Add b.txt\n'],
])('the refusal of prose names --goal-file: %s, %j', async (file, text) => {
  expect(await refusalOf(file, text)).toContain(`\`troupe --goal-file ${file}\``);
});

test.each([
  ['contract', '// Exported today\n{"tasks": [\n'],
  ['contract', "{ tasks: [{ id: 'a'\n"],
  ['contract', 'project: a\n  tasks:\n   - description: [a\n'],
  ['plan.yaml.bak', 'task: [a\n'],
  ['plan.md', 'tasks:\n  - id: [a\n'],
  ['plan.md', '{"tasks": [\n'],
])('that of faulty YAML or JSON does not, under any name: %s, %j', async (file, text) => {
  const refusal = await refusalOf(file, text);
  expect(refusal).toMatch(/neither a contract|not YAML or JSON/);
  expect(refusal).not.toContain('--goal-file');
});
