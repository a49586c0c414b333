import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { ContractError } from '../contract/diagnostic.js';
import type { Reading } from '../contract/reading.js';
import { DEFAULT_CONTRACT } from '../store/manifest.js';
import type { Invocation } from './invocation.js';

/** The top of the checkout, found without git, which `check` must not need. */
export function projectRoot(): string {
  for (let dir = resolve('.'); dir !== dirname(dir); dir = dirname(dir)) if (isCheckout(dir)) return dir;
  return resolve('.');
}

/** As for git, an empty `.git` folder does not count. A killed sandbox can leave one behind. */
function isCheckout(dir: string): boolean {
  const git = join(dir, '.git');
  return existsSync(git) && (statSync(git).isFile() || existsSync(join(git, 'HEAD')));
}

export function contractFile(typed: string | undefined): string {
  const file = typed ?? relative('.', join(projectRoot(), DEFAULT_CONTRACT));
  if (typed !== undefined || existsSync(file)) return file;
  throw new TroupeError('no-contract', `There is no ${DEFAULT_CONTRACT}. Write one, or name a contract file.`);
}

/** Reads the contract that was named, with no server. Throws a ContractError with all its faults. */
export async function readNamedContract(invocation: Invocation): Promise<Extract<Reading, { ok: true }>> {
  const { readContractFile } = await import('../contract/read.js');
  const reading = await readContractFile(contractFile(invocation.args[0]), {
    root: projectRoot(),
    solo: invocation.flag('solo'),
    program: invocation.program,
  });
  if (!reading.ok) throw new ContractError(reading.errors, reading.warnings);
  return reading;
}

export const soloOption = { '--solo': 'allow a contract of one task' };
