import { readFileSync } from 'node:fs';
import { TroupeError } from '../../common/errors.js';
import { packagePath } from '../../common/package-path.js';
import { isAtLeast, OLDEST_TO_FLUSH } from './version.js';

/** The package's nats.conf, with the secret defined, as a server of this version takes it. */
export function configFor(version: string, token: string): string {
  const config = `TROUPE_NATS_TOKEN: "${token}"\n\n${readFileSync(packagePath('nats.conf'), 'utf8')}`;
  return wantsFlush() && isAtLeast(version, OLDEST_TO_FLUSH) ? config : config.replace(/^ *sync_interval:.*$/m, '');
}

/** For `doctor`: what Troupe's own server survives, if it has this version. */
export function whatItSurvives(version: string): { status: 'ok' | 'note'; message: string } {
  const loses = 'It survives a killed process, but a power cut can lose its last two minutes';
  if (!isAtLeast(version, OLDEST_TO_FLUSH)) {
    const advice = `Put a nats-server ${OLDEST_TO_FLUSH} or later on the PATH, or name one in TROUPE_NATS_SERVER.`;
    return { status: 'note', message: `${loses}: it cannot flush each write. ${advice}` };
  }
  if (!wantsFlush()) return { status: 'note', message: `${loses}: TROUPE_SYNC is lazy. Unset it to flush each write.` };
  return { status: 'ok', message: 'It flushes each write, so it survives a killed process and a power cut.' };
}

function wantsFlush(): boolean {
  const sync = process.env.TROUPE_SYNC || 'always';
  if (sync === 'always' || sync === 'lazy') return sync === 'always';
  throw new TroupeError('bad-setting', `TROUPE_SYNC is ${JSON.stringify(sync)}; set it to always or lazy.`);
}
