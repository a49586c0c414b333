import { readFileSync } from 'node:fs';
import { TroupeError } from '../../common/errors.js';
import { packagePath } from '../../common/package-path.js';
import { isAtLeast } from './version.js';

/** The package's nats.conf, with the secret defined, as a server of this version takes it. */
export function configFor(version: string, token: string): string {
  const config = `TROUPE_NATS_TOKEN: "${token}"\n\n${readFileSync(packagePath('nats.conf'), 'utf8')}`;
  return wantsFlush() && isAtLeast(version, '2.10.0') ? config : config.replace(/^ *sync_interval:.*$/m, '');
}

function wantsFlush(): boolean {
  const sync = process.env.TROUPE_SYNC || 'always';
  if (sync === 'always' || sync === 'lazy') return sync === 'always';
  throw new TroupeError('bad-setting', `TROUPE_SYNC is ${JSON.stringify(sync)}; set it to always or lazy.`);
}
