import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { slug } from '../../../common/slug.js';
import { type ReportedResult, type ResultLeaf, resultIn } from '../../../contract/result-leaf.js';
import { taskState } from '../../../store/machine-state.js';
import { makeFolder } from '../../../system/folders.js';
import type { Runtime } from '../../shared/runtime.js';

type Place = ResultLeaf['results'][number];

/** What a result leaf that has ended came back with, or why it did not. Its record is stored before anyone hears of it. */
export async function outcomeOf(
  runtime: Runtime,
  { plan, index }: Place,
): Promise<ReportedResult | { failure: string }> {
  const state = await taskState(runtime, await runtime.plans.get(plan), index);
  const result = state?.isAccepted ? resultIn(state.evidence) : undefined;
  return result ?? { failure: state?.failure?.reason ?? 'It was stopped.' };
}

export async function resultsOf(runtime: Runtime, places: readonly Place[]): Promise<ReportedResult[]> {
  const results: ReportedResult[] = [];
  for (const place of places) {
    const outcome = await outcomeOf(runtime, place);
    if (!('failure' in outcome)) results.push(outcome);
  }
  return results;
}

/** Resolves with the file's path. */
export async function writeResult(folder: string, name: string, value: unknown): Promise<string> {
  const file = join(folder, 'results', `${slug(name)}.json`);
  makeFolder(join(folder, 'results'));
  await writeFile(file, `${JSON.stringify(value, null, 2)}\n`);
  return file;
}
