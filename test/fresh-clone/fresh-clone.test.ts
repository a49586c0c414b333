import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { troupeScript } from '../support/world.js';
import { directly } from './directly.js';
import { draw, isAllGood, projectOf } from './draw.js';
import { judge } from './judge.js';
import { KINDS } from './kinds/index.js';
import { setStage } from './stage.js';
import { trial } from './trial.js';

// Each of these breaks a rule under `main.js --release`. A new kind or case shifts what a seed draws: choose again then.
const SEEDS = [3, 4, 5, 6, 9, 13, 21, 28, 30, 36, 57, 277];

test('the seeds span the kinds, with good work and bad', () => {
  const draws = SEEDS.map(draw);
  const tasks = draws.flatMap((drawn) => drawn.tasks);
  expect(new Set(tasks.map(({ kind }) => kind))).toEqual(new Set(Object.keys(KINDS)));
  expect(new Set(tasks.map(({ worker, checkedBy }) => `${worker} ${checkedBy}`)).size).toBe(4);
  expect(new Set(draws.map(isAllGood))).toEqual(new Set([true, false]));
  expect(SEEDS.map(draw)).toEqual(draws);
});

test.for(SEEDS)('seed %i: good work is accepted, and what is accepted passes in a fresh clone', async (seed) => {
  const troupe = { script: troupeScript, server: process.env.TROUPE_TEST_SERVER };
  const { story, broken } = await trial(seed, { troupe });
  expect(broken, `${story}\nnode test/fresh-clone/main.js --seed ${seed} --keep\n`).toEqual([]);
});

describe('the judge', () => {
  test('passes good work and fails bad work that was committed with no Troupe', async () => {
    for (const seed of SEEDS) {
      const { story, broken } = await trial(seed, {});
      expect(broken, story).toEqual([]);
    }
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
