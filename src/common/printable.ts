import { stripVTControlCharacters } from 'node:util';

const CONTROLS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a user or a worker, made unable to drive a terminal. Line breaks and tabs stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(CONTROLS, '\ufffd');
}

export function printableLine(text: string): string {
  return printable(text).replace(/\s+/g, (gap) => (/[\n\t]/.test(gap) ? ' ' : gap));
}
