// Which of a team's notes bear on a subject, and in what order.

import { matchesAny } from '../../contract/paths/boundary.js';
import type { NoteIndex } from './note-index.js';
import { type HeldNote, isOf } from './notes.js';

interface Subject {
  text: string;
  /** Files or globs that the work reads or writes. */
  paths: readonly string[];
}

/** Notes in the order in which they are taken, until all that is taken would pass that share of the room. */
export type Choice = [notes: HeldNote[], share: number];

/** One shared word says little of a note from another domain. */
const LEAST_WORDS_FOR_A_PEERS = 2;

/** With no `member` the subject is the whole team's, as a goal is. */
export function choicesFor(index: NoteIndex, member: string | undefined, { text, paths }: Subject): Choice[] {
  const isOwn = (note: HeldNote): boolean => member === undefined || isOf(member, note);
  const newest = index.newest().filter((note) => note.text !== text);
  const matches = index.matching(text).filter(({ note }) => note.text !== text);
  const named = new Set(newest.flatMap(({ files = [] }) => files.map(([file]) => file)));
  const touched = new Set([...named].filter((file) => paths.includes(file) || matchesAny(paths, file)));
  const onPaths = newest.filter(({ files }) => files?.some(([file]) => touched.has(file)));
  const close = matches.flatMap(({ note, words }) => (isOwn(note) || words >= LEAST_WORDS_FOR_A_PEERS ? note : []));
  const isOnPaths = new Set(onPaths);
  const bearing = [...close.filter((note) => isOnPaths.has(note)), ...close];
  return [
    [newest.filter((note) => note.byPerson && (isOwn(note) || isOf('leader', note))), 1 / 3],
    // What went wrong once may go wrong in any domain, and its words need not be the task's.
    [[...bearing, ...onPaths, ...matches.map(({ note }) => note), ...newest].filter(({ lesson }) => lesson), 2 / 3],
    [bearing, onPaths.length > 0 ? 5 / 6 : 1],
    [[...onPaths, ...bearing, ...(member === undefined ? [] : newest.filter(isOwn))], 1],
  ];
}
