import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { builtRelease } from '../../chaos/release.js';
import { slowTest } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { troupeScript } from '../support/world.js';
import { directly } from './directly.js';
import { draw, isAllGood, projectOf } from './draw.js';
import { judge } from './judge.js';
import { KINDS } from './kinds/index.js';
import { setStage } from './stage.js';
import { trial } from './trial.js';

// This release is older than the rule, and accepts each of these draws though it is red in a fresh clone.
// A new kind or case shifts what a seed draws: choose again then, from what `--release` prints.
const BEFORE_THE_RULE = 'c2bd7c0';
const SEEDS = [5, 9, 14, 16, 17, 19, 21, 30, 48, 52, 53, 85];
const EARLY_SEEDS = [108, 117];
const server = process.env.TROUPE_TEST_SERVER;

test('the seeds span the kinds, with good work and bad', () => {
  const draws = SEEDS.map(draw);
  const tasks = draws.flatMap((drawn) => drawn.tasks);
  expect(new Set(tasks.map(({ kind }) => kind))).toEqual(new Set(Object.keys(KINDS)));
  expect(new Set(tasks.map(({ worker, checkedBy }) => `${worker} ${checkedBy}`)).size).toBe(4);
  expect(new Set(draws.map(isAllGood))).toEqual(new Set([true, false]));
  expect(SEEDS.map(draw)).toEqual(draws);
});

test.for([...SEEDS, ...EARLY_SEEDS])(
  'seed %i: good work is accepted, and what is accepted passes in a fresh clone',
  async (seed) => {
    const { story, broken } = await trial(seed, { troupe: { script: troupeScript, server } });
    expect(broken, `${story}\nnpm run fresh-clone -- --seed ${seed} --keep\n`).toEqual([]);
  },
);

slowTest.for(SEEDS)(`seed %i: ${BEFORE_THE_RULE} accepts what fails in a fresh clone`, async (seed) => {
  const script = join(builtRelease(BEFORE_THE_RULE), 'dist/troupe.js');
  const { story, broken } = await trial(seed, { troupe: { script, server } });
  expect(broken[0]?.rule, story).toBe('accepted, and red in a fresh clone');
});

describe('the judge', () => {
  slowTest.for(SEEDS)('seed %i: tells good work from bad that was committed with no Troupe', async (seed) => {
    const { story, broken } = await trial(seed, {});
    expect(broken, story).toEqual([]);
  });

  // No drawn worker does these: only a fault of Troupe's would put them on the branch.
  test.for([
    ['echo BUG | tee one/code.txt > one/code.test.txt', 'one/code.test.txt is not as it was written'],
    ['echo new | tee one/code.txt > one/code.test.txt; rm README.md', 'no task was to touch README.md'],
    ['echo {} > package.json', 'its work is not there'],
  ])('fails `%s`', async ([work, fault]) => {
    const tasks = [{ ...KINDS.mending.test('one'), id: 'one', work }];
    const drawn = { tasks, ...projectOf(tasks) };
    const stage = await setStage(drawn, scratch());
    const { branch } = await directly(drawn, stage);
    const faults = await judge(drawn, stage.repository, branch, join(stage.folder, 'judge'));
    expect(faults.map(({ text }) => text)).toContain(fault);
  });
});
