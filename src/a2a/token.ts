import { readFile, writeFile } from 'node:fs/promises';
import { codeOf, TroupeError } from '../common/errors.js';
import { newToken } from '../http/admit.js';
import { serverFile } from '../http/listen.js';
import type { Session } from '../session/session.js';
import { hideEverywhere } from '../system/redact.js';

/** The user's own, or else the one that was made for this team, so that a caller can go on after a restart. */
export async function tokenOf(session: Session): Promise<string> {
  const token = session.env.TROUPE_A2A_TOKEN?.trim() || (await kept(serverFile(session, 'a2a', 'token')));
  if (!/^[!-~]+$/.test(token))
    throw new TroupeError(
      'usage',
      'The token cannot be sent in a header. Set TROUPE_A2A_TOKEN to ASCII letters, digits and punctuation, with no spaces.',
    );
  hideEverywhere(token);
  return token;
}

async function kept(file: string): Promise<string> {
  const old = await readFile(file, 'utf8').catch((error: unknown) =>
    codeOf(error) === 'ENOENT' ? '' : Promise.reject(error),
  );
  if (old.trim()) return old.trim();
  const token = newToken();
  await writeFile(file, token, { mode: 0o600 });
  return token;
}
