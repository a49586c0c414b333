// Finding the user's virtual environment.
import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../system/process.js';
import { entryAt, namesIn } from '../files.js';

export const VENV_NAMES = ['.venv', 'venv', 'env', '.env'];

export function isVenv(dir: string): boolean {
  return existsSync(join(dir, 'pyvenv.cfg'));
}

/** By default Poetry keeps it in its cache, named for the project's path. Of several Pythons, the last installed counts. */
export function poetryVenv(dir: string, env: Environment): string | undefined {
  if (!existsSync(join(dir, 'pyproject.toml'))) return undefined;
  const home = env.HOME ?? '/';
  const caches = env.POETRY_CACHE_DIR
    ? [env.POETRY_CACHE_DIR]
    : [env.XDG_CACHE_HOME || join(home, '.cache'), join(home, 'Library/Caches')].map((each) => join(each, 'pypoetry'));
  const places = env.POETRY_VIRTUALENVS_PATH
    ? [env.POETRY_VIRTUALENVS_PATH]
    : caches.map((cache) => join(cache, 'virtualenvs'));
  const hash = createHash('sha256').update(realpathSync(dir)).digest('base64url').slice(0, 8);
  const madeAt = (venv: string): number => entryAt(join(venv, 'pyvenv.cfg'))?.mtimeMs ?? 0;
  return places
    .flatMap((place) => namesIn(place).flatMap((name) => (name.includes(`-${hash}-py`) ? join(place, name) : [])))
    .filter(isVenv)
    .sort((a, b) => madeAt(b) - madeAt(a))[0];
}
