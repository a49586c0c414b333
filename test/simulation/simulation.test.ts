import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { sabotages } from '../../chaos/sabotage.js';
import { trials } from './sabotages.js';

const SEEDS = 200;
const patient = { timeout: 600_000 };
const main = fileURLToPath(new URL('main.js', import.meta.url));

async function simulate(options: Record<string, unknown>) {
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const { stdout, stderr } = await execa(process.execPath, [main, '--json', ...flags], { reject: false, lines: true });
  expect(stderr).toEqual([]);
  return stdout.map((line) => JSON.parse(line));
}

function faultsIn(results) {
  return results.flatMap(({ seed, replay, broken }) => (broken.length > 0 ? { seed, replay, broken } : []));
}

test('the real host keeps every rule through all faults, and each seed repeats exactly', patient, async () => {
  const results = await simulate({ seeds: SEEDS });
  expect(results).toHaveLength(SEEDS);
  expect(faultsIn(results)).toEqual([]);

  const faults = ['crash', 'clean leave', 'long freeze', 'host back after the end', 'lost request or answer', 'pause'];
  const ofStores = [
    'stale read',
    'lagging tail',
    'false refusal',
    'damaged record',
    'older mail stream',
    'older format',
  ];
  const halts = ['state', 'invocation', 'approving', 'receipt'].map((change) => `halt at a changed ${change}`);
  const ofRuns = ['retry from the archive', 'stopped', 'leaves.ended', 'reopen', 'queue.updated', 'slot.withheld'];
  // Few runs reach their integration while jobs still go wrong.
  const unlucky = await simulate({ seeds: 10, with: 'runs=2,mishaps=1,stormMs=15000,strikes=0,fickleness=0' });
  expect(faultsIn(unlucky)).toEqual([]);
  const met = [...new Set([...results, ...unlucky].flatMap(({ kinds }) => kinds))];
  expect(met).toEqual(expect.arrayContaining([...faults, ...ofStores, ...halts, ...ofRuns]));

  // In a process that has not run the seeds before them.
  const again = await simulate({ seed: SEEDS - 9, seeds: 10 });
  expect(again).toEqual(results.slice(-10));
  expect(new Set(results.map(({ digest }) => digest)).size).toBe(SEEDS);
});

// A change to the host or a machine shifts what a seed does, so the search goes on to later seeds of the same kind.
test.each(Object.keys(sabotages))(
  'a seed fails without the safeguard %s, and passes with it',
  patient,
  async (name) => {
    const [seed, until, kind] = trials[name];
    const found = (await simulate({ without: name, seed, seeds: 150, with: kind, until })).at(-1);
    expect(found.broken).toContainEqual(expect.stringMatching(until));
    expect(faultsIn(await simulate({ seed: found.seed }))).toEqual([]);
  },
);
