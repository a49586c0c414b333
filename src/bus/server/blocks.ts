// A server cuts a block off at its first damaged record, and says nothing. So Troupe looks at the blocks before it does.
import { isUtf8 } from 'node:buffer';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { TroupeError } from '../../common/errors.js';
import { shellWord } from '../../common/shell-word.js';
import type { ServerFolder } from './folder.js';

// A record is its length (4 bytes), place (8), time (8), subject's length (2), subject, headers, body and checksum (8).
const HEAD_BYTES = 22;
const CHECKSUM_BYTES = 8;
const HAS_HEADERS = 0x80;
/** In the top byte of a place: the record is only a mark of one that was removed. */
const IS_MARK = 0xc0;
const OUR_SUBJECT = /^(team|troupe|\$KV|\$O)\./;
/** A blob that is larger comes in chunks, which may end in mid-character. */
const WHOLE_TEXT_BYTES = 256 * 1024;

interface Block {
  stream: string;
  file: string;
  /** Differs once the file has been written to or replaced. */
  stamp: string;
  /** How many bytes are sound, and those after them. */
  sound: number;
  rest: Buffer;
  /** Nothing sound comes after it, as when a write was cut short. */
  isAtEnd: boolean;
}

/** Throws if a block is damaged before its stream's end. A torn end is moved to a file of its own, with a warning. */
export function checkBlocks(folder: ServerFolder, notify: (text: string) => void = () => {}): void {
  // Reading a block that has not changed since it was found sound would make each start cost as much as the team is old.
  const known = new Set(existsSync(folder.soundBlocks) ? readFileSync(folder.soundBlocks, 'utf8').split('\n') : []);
  const blocks = namesIn(folder.streams)
    .filter((stream) => /^(KV_|OBJ_)?troupe_/.test(stream))
    .flatMap((stream) => inspectStream(folder, stream, known));
  // With no record that can be read, the layout is more likely a new one, and the server is left to judge.
  if (blocks.every(({ sound }) => sound === 0)) return;
  const damaged = blocks.filter(({ rest }) => rest.length > 0);
  const deep = damaged.find(({ isAtEnd }) => !isAtEnd);
  if (deep) throw refusal(folder, deep);
  writeFileSync(folder.soundBlocks, blocks.flatMap(({ stamp, rest }) => (rest.length > 0 ? [] : stamp)).join('\n'));
  for (const { stream, file, sound, rest } of damaged) {
    const kept = join(folder.path, 'damaged', `${stream}-${Date.now()}`);
    mkdirSync(join(kept, '..'), { recursive: true });
    writeFileSync(kept, rest);
    for (const index of indexesOf(file)) rmSync(index, { force: true });
    truncateSync(file, sound);
    const warning = [
      `warning: The stream ${stream} ends in mid-record, at byte ${sound} of ${file}.`,
      'That record and whatever followed it are lost: one write after a power cut, but any amount if the file was cut short.',
      `The team goes on. If runs are missing or out of date, end its commands and restore ${folder.store} from a backup; branches and refs stay.`,
      `The torn bytes are kept in ${kept}.`,
    ];
    notify(warning.join(' '));
  }
}

function inspectStream(folder: ServerFolder, stream: string, known: ReadonlySet<string>): Block[] {
  const dir = join(folder.streams, stream, 'msgs');
  const numbers = namesIn(dir).flatMap((name) => /^(\d+)\.blk$/.exec(name)?.slice(1).map(Number) ?? []);
  const newest = Math.max(...numbers);
  return numbers.map((number) => {
    const file = join(dir, `${number}.blk`);
    const { size: length, ino, ctimeMs } = statSync(file);
    const stamp = `${stream} ${number} ${ino} ${length} ${ctimeMs}`;
    if (known.has(stamp)) return { stream, file, stamp, sound: length, rest: Buffer.alloc(0), isAtEnd: false };
    const bytes = readFileSync(file);
    let sound = 0;
    for (let size = recordAt(bytes, 0); size > 0; size = recordAt(bytes, sound)) sound += size;
    const rest = Buffer.from(bytes.subarray(sound));
    const hasRecords = rest.some((_, at) => recordAt(rest, at) > 0 && rest.readUInt16LE(at + HEAD_BYTES - 2) > 0);
    return { stream, file, stamp, sound, rest, isAtEnd: number === newest && !hasRecords };
  });
}

/** The size of the record at a place, or 0 if none that looks sound begins there. */
function recordAt(bytes: Buffer, at: number): number {
  if (at + HEAD_BYTES > bytes.length) return 0;
  const size = bytes.readUInt32LE(at) & 0x7fffffff;
  const subjectEnd = at + HEAD_BYTES + bytes.readUInt16LE(at + HEAD_BYTES - 2);
  const bodyEnd = at + size - CHECKSUM_BYTES;
  if (subjectEnd > bodyEnd || at + size > bytes.length) return 0;
  if (bytes.readUInt8(at + 11) & IS_MARK || size === HEAD_BYTES + CHECKSUM_BYTES) return size;
  const subject = bytes.toString('utf8', at + HEAD_BYTES, subjectEnd);
  const headers = bytes.readUInt8(at + 3) & HAS_HEADERS ? 4 + bytes.readUInt32LE(subjectEnd) : 0;
  const body = bytes.subarray(subjectEnd + headers, bodyEnd);
  const isGarbled = mustBeText(subject, body) && (!isUtf8(body) || body.includes(0));
  return OUR_SUBJECT.test(subject) && !isGarbled ? size : 0;
}

/** Anyone may send any bytes to a team, and a blob may be a git bundle. All else is JSON that Troupe wrote. */
function mustBeText(subject: string, body: Buffer): boolean {
  if (!subject.startsWith('$O.')) return !subject.startsWith('team.');
  return body.length < WHOLE_TEXT_BYTES && /^\{"(format|name)":/.test(body.toString('latin1', 0, 10));
}

/** The oldest server believes these over the block, and would hide new records at the places that they list as deleted. */
function indexesOf(block: string): string[] {
  return ['.idx', '.fss'].map((extension) => block.replace(/\.blk$/, extension));
}

function namesIn(dir: string): string[] {
  return existsSync(dir) ? readdirSync(dir) : [];
}

function refusal(folder: ServerFolder, { stream, file, sound, rest }: Block): TroupeError {
  const cut = `cp ${shellWord(file)} ${shellWord(join(folder.path, `${stream}.damaged`))} && truncate -s ${sound} ${shellWord(file)} && rm -f ${indexesOf(file).map(shellWord).join(' ')}`;
  const message = [
    `The stream ${stream} is damaged at byte ${sound} of ${file}. Nothing was changed.`,
    `Restore ${folder.store} from a backup, or move it away to begin a new team; branches and refs stay.`,
    `Or give up the ${rest.length} bytes from there on, after which work may be done again: \`${cut}\``,
  ];
  return new TroupeError('damaged-record', message.join('\n'));
}
