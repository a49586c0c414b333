import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { findGoExport } from '../../src/evidence/exports/go.js';
import { findJavaScriptExport } from '../../src/evidence/exports/javascript.js';
import { findPythonExport } from '../../src/evidence/exports/python.js';
import { parseSignature, renderSignature } from '../../src/evidence/exports/signature.js';
import { readReport } from '../../src/evidence/junit/report.js';
import { scratch } from '../support/scratch.js';
import { fuzz, mutated, orRefusal } from './fuzz.js';

const JUNIT = `<?xml version="1.0"?><testsuites name="vitest"><testsuite name="a"><testsuite name="b">
<testcase name="x &amp; y" classname="c" time="1"/><testcase name="z"><failure><![CDATA[no]]></failure></testcase>
<testcase name="s"><skipped/></testcase></testsuite><error/></testsuite></testsuites>`;
let reportFolder: string;

fuzz('JUnit reports', mutated(JUNIT), async (xml) => {
  reportFolder ??= scratch();
  writeFileSync(join(reportFolder, 'report.xml'), xml);
  const report = await orRefusal(() => readReport(reportFolder, 'report.xml'));
  if (report) expect(report.suites.size + report.failures.length).toBeGreaterThan(0);
});

const signatures = mutated(
  'export async function add<T extends A>(a: T, b = 1): Promise<T> { ... }',
  'interface add { cents: number; next?: add }',
  '(a: number) => string',
  'class add extends B { constructor(private a: string); get b(): 1 }',
  'enum add { A, B }',
);

fuzz('signatures', signatures, (text) => {
  const signature = parseSignature(text, 'add');
  if (signature) expect(renderSignature(signature, 'renamed', 'actual')).toContain('renamed');
});

const SOURCES = [
  ['a.js', findJavaScriptExport, 'const b = 1;\nexport { b as Add };\nmodule.exports = { Add() {} };'],
  ['a.py', findPythonExport, '__all__ = ["Add"]\nfrom . import b as Add\nif x:\n    def Add(a):\n        pass\n'],
  ['a.go', findGoExport, 'package a\n\ntype T struct{}\n\nvar (\n\tB = 1\n)\n\nfunc Add(a int) int { return a }\n'],
] as const;

for (const [file, find, sample] of SOURCES) {
  let root: string;
  fuzz(`exports of ${file}`, fc.tuple(mutated(sample), mutated('func (t T) Add()', '')), ([source, signature]) => {
    root ??= scratch();
    writeFileSync(join(root, file), source);
    const { line, problem } = find({ root, file, name: 'Add', signature, others: [] });
    expect(problem ?? line).toBeTruthy();
  });
}
