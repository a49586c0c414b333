// Whatever started Troupe may have left it open files, which every child would get, in a sandbox too. Linux only.
import { openSync, readdirSync, readFileSync } from 'node:fs';

const CLOSES_ON_EXEC = 0o2000000;
const FIRST = 4;

type Slot = 'ignore' | number;

let known: Slot[] | undefined;

/** A child's descriptors from 4 on: /dev/null for each that it would inherit. */
export function inPlaceOfInherited(): Slot[] {
  if (known) return known;
  const inherited = readdirSync('/proc/self/fdinfo').map(Number).filter(isInherited);
  const nothing = inherited.length > 0 ? openSync('/dev/null', 'r') : 'ignore';
  const length = Math.max(FIRST - 1, ...inherited) - FIRST + 1;
  known = Array.from({ length }, (_, index) => (inherited.includes(index + FIRST) ? nothing : 'ignore'));
  return known;
}

function isInherited(descriptor: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8'))?.[1] ?? '';
    return descriptor >= FIRST && (Number.parseInt(flags, 8) & CLOSES_ON_EXEC) === 0;
  } catch {
    // It was closed meanwhile, as is the one that listed them.
    return false;
  }
}
