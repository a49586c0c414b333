// Files that a person gives with a goal. They are stored with the team, so that any host can hand them to an agent.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import { readSettingsFile } from '../../contract/settings.js';
import { matchSecrets } from '../../evidence/change/secret-patterns.js';
import type { Aim, Attachment } from '../../machines/plan.js';
import type { Environment } from '../../system/process.js';
import { redactor, secretsOf, withAgentKeys } from '../../system/redact.js';
import type { Hosting } from '../hosting.js';

const { attachments: MOST_FILES, attachmentBytes: LARGEST } = limits;
/** How PNG, JPEG, GIF and WebP begin. These are the kinds that the models take. */
const IMAGE = /^(\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s;

/** A file that came with no path, as from a browser. */
export interface Upload {
  name: string;
  bytes: Buffer;
}

/** Stores none unless all are fit. */
export async function storeAttachments(
  hosting: Hosting,
  files: readonly (string | Upload)[] = [],
): Promise<Attachment[]> {
  if (files.length > MOST_FILES)
    throw new TroupeError(
      'too-large',
      `${files.length} files are attached, and the limit is ${MOST_FILES}. Attach fewer.`,
    );
  const keys = files.length > 0 ? (await environmentsOf(hosting)).flatMap(secretsOf) : [];
  const read = new Map<string, { file: string; name: string; bytes: Buffer }>();
  for (const given of files) {
    const { name: file, bytes } =
      typeof given === 'string' ? { name: given, bytes: await readAttachment(given) } : given;
    requireFit(file, bytes, keys);
    const name = nameOf(file);
    const namesake = read.get(name.toLowerCase());
    if (namesake && !namesake.bytes.equals(bytes))
      throw new TroupeError('usage', `${namesake.file} and ${file} would both be attached as ${name}. Rename one.`);
    read.set(name.toLowerCase(), { file, name, bytes });
  }
  const stored: Attachment[] = [];
  for (const { name, bytes } of read.values()) {
    const blob = `attachment-${createHash('sha256').update(bytes).digest('hex')}`;
    await hosting.session.bus.blobs.write(blob, () => [bytes]);
    stored.push({ name, blob });
  }
  return stored;
}

/** A person's words, less the keys that this process knows. Other secrets may be what the words are about. */
export async function withoutKnownKeys(hosting: Hosting, text: string): Promise<string> {
  return (await keyHider(hosting))(text);
}

export async function keyHider(hosting: Pick<Hosting, 'session'>): Promise<(text: string) => string> {
  const redactors = (await environmentsOf(hosting)).map(redactor);
  return (text) => redactors.reduce((rest, hide) => hide(rest), text);
}

async function environmentsOf({ session: { env, home } }: Pick<Hosting, 'session'>): Promise<Environment[]> {
  const { settings } = await readSettingsFile(home.root);
  return [env, ...Object.values(settings.agents).map((agent) => withAgentKeys(env, agent))];
}

/** The files that a person's words name, and that no agent will see as they are in the checkout. */
export async function uncommittedIn({ runtime }: Hosting, text: string, { attachments = [] }: Aim): Promise<string[]> {
  const words = new Set(text.match(/[\p{L}\p{N}_@./-]+/gu)?.map((word) => word.replace(/^\.\/|\.$/g, '')));
  const isNamed = (path: string): boolean =>
    words.has(path) ||
    (path.includes(' ') && text.includes(path)) ||
    (basename(path).includes('.') && words.has(basename(path)));
  const isAttached = (path: string): boolean => attachments.some(({ name }) => name === nameOf(path));
  const uncommitted = await (await runtime.repository()).uncommitted();
  return uncommitted.filter((path) => isNamed(path) && !isAttached(path)).slice(0, MOST_FILES);
}

/** It stands in prompts, where nothing in it may pass for markup. */
function nameOf(file: string): string {
  return basename(file).replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '_');
}

async function readAttachment(file: string): Promise<Buffer> {
  if (file === '')
    throw new TroupeError('usage', 'The name of a file to attach is empty. Name a text file or an image.');
  const unreadable = (cause: unknown): never => {
    if (codeOf(cause) === 'ENOENT')
      throw new TroupeError('no-file', refusal(file, 'it does not exist. Check the path.'));
    throw new TroupeError('unreadable-file', refusal(file, messageOf(cause)), { cause });
  };
  const entry = await stat(file).catch(unreadable);
  if (!entry.isFile())
    throw new TroupeError(
      'unreadable-file',
      refusal(
        file,
        entry.isDirectory() ? 'it is a folder. Attach the files in it.' : 'it is no plain file. Save it as one.',
      ),
    );
  requireSize(file, entry.size);
  return readFile(file).catch(unreadable);
}

function refusal(file: string, why: string): string {
  return `${file} cannot be attached: ${why}`;
}

function requireSize(file: string, size: number): void {
  if (size > LARGEST)
    throw new TroupeError(
      'too-large',
      refusal(file, `it is over the limit of ${LARGEST / 2 ** 20} MB. Attach the part that matters.`),
    );
}

function requireFit(file: string, bytes: Buffer, keys: readonly string[]): void {
  requireSize(file, bytes.length);
  if (bytes.length === 0) throw new TroupeError('unreadable-file', refusal(file, 'it is empty.'));
  if (IMAGE.test(bytes.toString('latin1', 0, 12))) return;
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new TroupeError(
      'unreadable-file',
      refusal(file, 'it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image. Save it as one of those.'),
    );
  const text = bytes.toString();
  const at = matchSecrets(text).next().value?.index ?? keys.map((key) => text.indexOf(key)).find((index) => index >= 0);
  if (at === undefined) return;
  const line = text.slice(0, at).split('\n').length;
  throw new TroupeError(
    'usage',
    refusal(file, `line ${line} holds a secret, which would be stored with the run. Take it out.`),
  );
}
