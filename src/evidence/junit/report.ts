import { readFile, realpath, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../../common/errors.js';
import { type IsUnfinished, unfinishedIn } from './unfinished.js';

const MAX_REPORT_MB = 32;

export interface Report {
  /** The names of the tests that failed or erred. Two tests may share one. */
  failures: string[];
  /** How many tests each suite ran, skipped ones aside. */
  suites: Map<string, number>;
}

const attributesSchema = z.object({
  '@name': z.string().optional(),
  '@classname': z.string().optional(),
  '@time': z.string().optional(),
});
const present = z.array(z.unknown()).optional();
/** An element with neither attributes nor children is parsed as its text. */
const orEmpty = (value: unknown): unknown => (typeof value === 'string' ? {} : value);
const caseSchema = z.preprocess(
  orEmpty,
  attributesSchema.extend({ failure: present, error: present, skipped: present }),
);
const suiteSchema = z.preprocess(
  orEmpty,
  attributesSchema.extend({
    testsuites: present,
    testsuite: present,
    testcase: z.array(caseSchema).optional(),
    error: present,
  }),
);

/** So that a report which was committed, or left by an earlier run, is never taken for this run's. */
export async function removeReport(dir: string, file: string): Promise<void> {
  const path = await locate(dir, file);
  if (path) await rm(path, { force: true }).catch(() => undefined);
}

/** Throws a TroupeError whose message can end a sentence. */
export async function readReport(dir: string, file: string): Promise<Report> {
  const refuse = (why: string): TroupeError => new TroupeError('bad-report', `its report ${file} ${why}.`);
  const path = await locate(dir, file);
  const stats = path ? await stat(path).catch(() => undefined) : undefined;
  if (!path || !stats?.isFile()) throw refuse('was not written inside the worktree');
  if (stats.size > MAX_REPORT_MB * 2 ** 20) throw refuse(`is larger than ${MAX_REPORT_MB} MB`);

  const { XMLParser, XMLValidator } = await import('fast-xml-parser');
  // Some runners name tests by absolute paths, which differ from one worktree to the next.
  const xml = new TextDecoder().decode(await readFile(path)).replaceAll(`${await realpath(dir)}/`, '');
  const validity = XMLValidator.validate(xml);
  if (validity !== true) throw refuse(`is not well-formed XML (line ${validity.err.line})`);
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    parseTagValue: false,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  const report: Report = { failures: [], suites: new Map() };
  collect(parser.parse(xml), [], report, unfinishedIn(xml));
  if (report.suites.size === 0 && report.failures.length === 0) throw refuse('holds no test that ran');
  return report;
}

/** Undefined if its folder is absent, or lies outside `dir` once links are followed. */
async function locate(dir: string, file: string): Promise<string | undefined> {
  const folder = await realpath(dirname(resolve(dir, file))).catch(() => undefined);
  return folder && `${folder}/`.startsWith(`${await realpath(dir)}/`) ? join(folder, basename(file)) : undefined;
}

function collect(
  element: unknown,
  names: readonly (string | undefined)[],
  report: Report,
  isUnfinished: IsUnfinished,
): void {
  const suite = suiteSchema.parse(element);
  if (suite.error) report.failures.push(label(names));
  for (const test of suite.testcase ?? []) {
    // A test that is expected to fail, such as a `todo`, may be both skipped and failed.
    if (test.skipped && !test.error) continue;
    const suiteName = label([...names, test['@classname']]);
    report.suites.set(suiteName, (report.suites.get(suiteName) ?? 0) + 1);
    if (test.failure || test.error || isUnfinished(test['@time'], suite['@time']))
      report.failures.push(label([suiteName, test['@name']]));
  }
  for (const child of suite.testsuites ?? []) collect(child, names, report, isUnfinished);
  for (const child of suite.testsuite ?? [])
    collect(child, [...names, suiteSchema.parse(child)['@name']], report, isUnfinished);
}

function label(parts: readonly (string | undefined)[]): string {
  return [...new Set(parts)].filter(Boolean).join(' > ');
}
