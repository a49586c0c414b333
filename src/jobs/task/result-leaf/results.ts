import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { recordKey, recordSchema } from '../../../actors/record.js';
import { slug } from '../../../common/slug.js';
import { type ReportedResult, type ResultLeaf, resultIn } from '../../../contract/result-leaf.js';
import { evidenceSchema } from '../../../evidence/evidence.js';
import { makeFolder } from '../../../system/folders.js';
import type { Runtime } from '../../shared/runtime.js';

type Place = ResultLeaf['results'][number];

const endedSchema = z.object({
  value: z.unknown(),
  context: z.object({ evidence: z.array(evidenceSchema), failure: z.object({ reason: z.string() }).optional() }),
});

/** What a result leaf that has ended came back with, or why it did not. Its record is stored before anyone hears of it. */
export async function outcomeOf(
  { plans, session }: Runtime,
  { plan, index }: Place,
): Promise<ReportedResult | { failure: string }> {
  const record = await session.bus.store.get(recordKey((await plans.get(plan)).assignment(index)), recordSchema);
  const { value, context } = endedSchema.safeParse(record?.value.memory.snapshot).data ?? {};
  const result = value === 'accepted' && context ? resultIn(context.evidence) : undefined;
  return result ?? { failure: context?.failure?.reason ?? 'It was stopped.' };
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
