import { clip } from '../../common/caps.js';
import { ContractError, type Diagnostic, diagnostic, type Place } from '../diagnostic.js';

/** That one reading lists. */
export const MOST_ERRORS = 1000;

/** The way to a value, such as `['tasks', 2, 'depends_on', 0]`. */
export type KeyPath = readonly PropertyKey[];

/** A contract or settings as plain data, which can say where each value was written. */
export interface Source {
  value: unknown;
  /** The nearest thing that was written, where the path leads to nothing. */
  locate(path: KeyPath, part?: 'key'): Place;
  /** Faults that did not stop the reading. */
  errors: Diagnostic[];
}

/** A diagnostic that has yet to be placed in its source. */
export interface Fault {
  code: string;
  problem: string;
  advice: string;
  path: KeyPath;
  part?: 'key';
}

export function fault(code: string, path: KeyPath, problem: string, advice: string): Fault {
  return { code, path, problem, advice };
}

export function placed(source: Source, faults: Fault[]): Diagnostic[] {
  return faults.map(({ code, problem, advice, path, part }) => {
    const { excerpt, ...place } = source.locate(path, part);
    // A faulty line under `forge` is where a token gets pasted.
    return diagnostic(code, problem, advice, excerpt && path[0] !== 'forge' ? { ...place, excerpt } : place);
  });
}

/** For a fault after which nothing more can be read. */
export function refusal(code: string, problem: string, advice: string, place: Place): ContractError {
  return new ContractError([diagnostic(code, problem, advice, place)]);
}

export function startOf(file: string): Place {
  return { file, line: 1, column: 1 };
}

export function objectSource(value: unknown, name: string): Source {
  return { value, errors: [], locate: (path) => ({ file: pathText([name, ...path]), line: 0, column: 0 }) };
}

export function pathText(path: KeyPath): string {
  const steps = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return steps.join('').replace(/^\./, '');
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const LONGEST_QUOTE = 120;

export function quote(text: string): string {
  return JSON.stringify(clip(text, LONGEST_QUOTE));
}
