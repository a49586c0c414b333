import { existsSync, realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { ContractError } from './diagnostic.js';
import { normalisePath } from './paths.js';
import type { Reading, ReadOptions } from './reading.js';
import { readSettingsFile } from './settings.js';
import { objectSource } from './source.js';
import { cleanText, readText } from './text.js';
import { validate } from './validate.js';
import { yamlSource } from './yaml-source.js';

export type { Imported, Reading, ReadOptions } from './reading.js';

/** Reads a contract, or a plan made for another tool. Throws a TroupeError if the file is missing or unreadable. */
export function readContractFile(file: string, options: ReadOptions = {}): Promise<Reading> {
  return orRefusal(async () => readContractText(await readText(file), file, options));
}

export function readContractText(text: string, file: string, options: ReadOptions = {}): Promise<Reading> {
  return orRefusal(async () => {
    const clean = cleanText(text, file);
    const surroundings = {
      ...options,
      base: await readSettingsFile(options.root),
      ownPath: pathInside(options.root, file),
    };
    return validate(yamlSource(clean, file), surroundings);
  });
}

/** A task's `run` may be a function. */
export function readContractObject(value: unknown, options: ReadOptions = {}): Promise<Reading> {
  return orRefusal(async () =>
    validate(objectSource(value, 'contract'), { ...options, base: await readSettingsFile(options.root) }),
  );
}

async function orRefusal(read: () => Promise<Reading>): Promise<Reading> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof ContractError) return { ok: false, errors: error.errors, warnings: error.warnings };
    throw error;
  }
}

function pathInside(root: string | undefined, file: string): string | undefined {
  if (root === undefined) return undefined;
  const real = existsSync(file) && existsSync(root) ? realpathSync : resolve;
  const result = normalisePath(relative(real(root), real(file)));
  return 'path' in result ? result.path : undefined;
}
