import { TroupeError } from '../common/errors.js';
import { ContractError } from './diagnostic.js';
import { exportAdvice } from './imports/beads-export.js';
import { isProse } from './imports/prose.js';
import { pathInside } from './paths/inside.js';
import type { Reading, ReadOptions } from './reading.js';
import { readSettingsFile } from './settings.js';
import { isRecord, objectSource, type Source } from './source/source.js';
import { cleanText, readText } from './source/text.js';
import { yamlSource } from './source/yaml-source.js';
import { validate } from './validation/validate.js';

export type { Reading } from './reading.js';

const PLAN_FILE = /\.(md|markdown|jsonl)$/i;
const YAML_FILE = /\.ya?ml$/i;

/** Reads a contract, or a plan made for another tool. Throws a TroupeError if the file is missing or unreadable. */
export function readContractFile(file: string, options: ReadOptions = {}): Promise<Reading> {
  return orRefusal(async () => readContractText(await readText(file).catch(adviseExport(file)), file, options));
}

export function readContractText(text: string, file: string, options: ReadOptions = {}): Promise<Reading> {
  return orRefusal(async () => {
    const clean = cleanText(text, file);
    const context = {
      ...options,
      base: await readSettingsFile(options.root),
      ownPath: pathInside(options.root, file),
    };
    const source = PLAN_FILE.test(file) ? undefined : dataIn(clean, file);
    if (source && isContract(source.value, file)) return validate(source, context);
    const { importPlan } = await import('./imports/import-plan.js');
    return importPlan({ file, text: clean, source }, context);
  });
}

/** A task's `run` may be a function. */
export function readContractObject(value: unknown, options: ReadOptions = {}): Promise<Reading> {
  return orRefusal(async () =>
    validate(objectSource(value, 'contract'), { ...options, base: await readSettingsFile(options.root) }),
  );
}

function adviseExport(file: string): (error: unknown) => never {
  return (error) => {
    const advice = exportAdvice(file);
    if (advice && error instanceof TroupeError && !(error instanceof ContractError)) error.message += ` ${advice}`;
    throw error;
  };
}

/** Undefined for text that is not YAML, and that neither its name nor its look says should be. */
function dataIn(text: string, file: string): Source | undefined {
  try {
    return yamlSource(text, file);
  } catch (error) {
    if (YAML_FILE.test(file) || /\.json$/i.test(file) || (/^tasks:/m.test(text) && !isProse(file, text))) throw error;
    return undefined;
  }
}

/** Task Master's tasks have a `title`, and name no files or checks. */
function isContract(value: unknown, file: string): boolean {
  if (YAML_FILE.test(file)) return true;
  if (!isRecord(value) || !('tasks' in value)) return false;
  const tasks = [value.tasks].flat().filter(isRecord);
  const has = (key: string): boolean => tasks.some((task) => key in task);
  return !has('title') || ['outputs', 'allowed_paths', 'verification', 'run', 'depends_on'].some(has);
}

async function orRefusal(read: () => Promise<Reading>): Promise<Reading> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof ContractError) return { ok: false, errors: error.errors, warnings: error.warnings };
    throw error;
  }
}
