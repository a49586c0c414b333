import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { extract } from 'tar';
import { download, type Patience } from './download.js';
import { PINNED_VERSION } from './version.js';

const DOWNLOADS = 'https://github.com/nats-io/nats-server/releases/download';
const SHA256: Readonly<Record<string, string>> = {
  'darwin-amd64': 'f95c98d6b6ed2b63c5681b46b092c9585c99767d547cf495730c329234625e96',
  'darwin-arm64': 'ddd907854d9a2de834af133fa396915fe6442fe6d8909ae31390d1ea7a0fea50',
  'linux-amd64': '5e3b603d47c447bda1f77f9ac16dbf91c90aac4ff3681f8fbbc7201e4ed99355',
  'linux-arm64': '673a98d3faa79dde3f9ebf16d6dfac36a5f694e7ad2015e4954dd7939c85cd4c',
};

const PATIENT: Patience = { tries: 3, silenceMs: 30_000, wholeMs: 15 * 60_000 };

export interface Release {
  url: string;
  sha256: string;
}

/** The maker's release for this machine. `TROUPE_NATS_MIRROR` changes where it comes from, never its checksum. */
export function pinnedRelease(): Release {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const sha256 = SHA256[platform];
  if (!sha256) throw new Error(`none is pinned for ${platform}`);
  const base = (process.env.TROUPE_NATS_MIRROR || DOWNLOADS).replace(/\/$/, '');
  return { url: `${base}/v${PINNED_VERSION}/nats-server-v${PINNED_VERSION}-${platform}.tar.gz`, sha256 };
}

/** Downloads a release into an empty folder, and returns the program's path. */
export async function unpackRelease(
  { url, sha256 }: Release,
  dir: string,
  notify: (text: string) => void = () => {},
  patience: Patience = PATIENT,
): Promise<string> {
  const archive = await download(url, patience, notify);
  const actual = createHash('sha256').update(archive).digest('hex');
  if (actual !== sha256) throw new Error(`its checksum is ${actual}, not the pinned ${sha256}`);
  const file = join(dir, 'release.tar.gz');
  await writeFile(file, archive);
  await extract({ file, cwd: dir, strip: 1, strict: true, preserveOwner: false });
  return join(dir, 'nats-server');
}
