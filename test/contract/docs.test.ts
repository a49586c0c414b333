import { readFileSync } from 'node:fs';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/common/package-path.js';
import { readContractText } from '../../src/contract/read.js';
import { accepted } from './support.js';

function example(page, language) {
  const { children } = fromMarkdown(readFileSync(packagePath('docs', page)));
  return children.flatMap((node) => (node.type === 'code' && node.lang === language ? `${node.value}\n` : []))[0];
}

test("the manual's contract has no fault or warning", async () => {
  expect(accepted(await readContractText(example('contract.md', 'yaml'), 'plan.yaml')).warnings).toEqual([]);
});

test("the manual's plan imports as printed", async () => {
  const { imported } = accepted(await readContractText(example('imports.md', 'markdown'), 'tasks.md'));
  expect(imported.yaml).toBe(example('imports.md', 'yaml'));
});
