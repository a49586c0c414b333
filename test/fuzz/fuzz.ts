import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TroupeError } from '../../src/common/errors.js';

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 3);
const SEED = Number(process.env.FUZZ_SEED ?? Date.now() % 2 ** 31);
// No input here is over some hundred KB, so a parser that needs this much processor time is not linear.
const SLOWEST_CPU_MS = 3000;
const SHRINKING_MS = 20_000;

const HOSTILE = [
  ...'{}[]()<>"\'`\\/*?!&|#%@$+=:;,.-_ \t\r\n\0\u001b\u00a0\u2028\ufeff\ud800é中😀İ01',
  ...['__proto__', 'constructor', 'toString', 'null', 'true', '1e999', '-1', '..', '**', '---', '<<', '```', '.git'],
];
const fragment = fc.oneof(fc.constantFrom(...HOSTILE), fc.string({ unit: 'binary', maxLength: 3 }));
const edit = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'replace', 'word', 'word', 'delete', 'copy', 'repeat'),
  at: fc.noBias(fc.nat(10_000)),
  length: fc.integer({ min: 1, max: 40 }),
  fragment,
});

/** A sample after a few random edits. */
export function mutated(...samples: string[]) {
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((text, { kind, at, length, fragment }) => {
      const start = at % (text.length + 1);
      const [before, rest] = [text.slice(0, start), text.slice(start)];
      if (kind === 'word') return before + rest.replace(/\b\w+/, () => fragment);
      if (kind === 'copy') return before + rest.slice(0, length) + rest;
      if (kind === 'repeat') return before + (rest.slice(0, length % 4) || fragment).repeat(length ** 2 * 5) + rest;
      return before + (kind === 'delete' ? '' : fragment) + rest.slice(kind === 'insert' ? 0 : length);
    }, sample),
  );
}

/** Tries inputs for FUZZ_SECONDS. `check` must neither throw nor be slow. */
export function fuzz<Input>(name: string, inputs: fc.Arbitrary<Input>, check: (input: Input) => unknown) {
  test(name, async ({ task }) => {
    let tried = 0;
    const property = fc.asyncProperty(inputs, async (input) => {
      // Lets the timer of the time limit fire.
      await setImmediate();
      const start = process.cpuUsage();
      await check(input);
      tried++;
      expect(process.cpuUsage(start).user / 1000, 'processor time in ms').toBeLessThan(SLOWEST_CPU_MS);
    });
    const deadline = Date.now() + SECONDS * 1000;
    for (let seed = SEED; Date.now() < deadline; seed++)
      await fc.assert(property, { seed, numRuns: 10, interruptAfterTimeLimit: SHRINKING_MS });
    console.log(`${task.name}: ${tried} inputs from the seed ${SEED}`);
  });
}

/** A TroupeError is how a parser may refuse. Any other error is a fault. */
export async function orRefusal<T>(parse: () => T | Promise<T>) {
  try {
    return await parse();
  } catch (error) {
    if (error instanceof TroupeError) return undefined;
    throw error;
  }
}
