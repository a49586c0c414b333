// One seed: draw it, have the work done, and hold the outcome against the two properties.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { directly } from './directly.js';
import { describe, deserving, draw, isAllGood } from './draw.js';
import { judge } from './judge.js';
import { setStage } from './stage.js';
import { withTroupe } from './with-troupe.js';

/** With no `troupe`, the work is committed as it is, and the judge must tell the good from the bad. */
export async function trial(seed, { troupe, keep }) {
  const drawn = draw(seed);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-fresh-clone-')));
  const known = { seed, story: describe(drawn), allGood: isAllGood(drawn), folder: keep ? folder : undefined };
  try {
    const stage = await setStage(drawn, folder);
    const outcome = await (troupe ? withTroupe(drawn, stage, troupe) : directly(drawn, stage));
    const faults = outcome.branch ? await judge(drawn, stage.repository, outcome.branch, join(folder, 'judge')) : [];
    return {
      ...known,
      accepted: troupe ? Boolean(outcome.branch) : faults.length === 0,
      broken: troupe ? brokenByTroupe(drawn, outcome, faults) : brokenByDraw(drawn, faults),
    };
  } catch (error) {
    // So that it is told with its seed, and the other draws go on.
    return { ...known, accepted: false, broken: [breach('no verdict', drawn, [], error.stack)] };
  } finally {
    if (!keep) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

function brokenByTroupe(drawn, { crash, refusal, accepted }, faults) {
  if (crash) return [breach('no verdict', drawn, [], crash)];
  if (refusal) {
    const wronged = deserving(drawn).filter((id) => !accepted.includes(id));
    return isAllGood(drawn) || wronged.length > 0 ? [breach('good work refused', drawn, wronged, refusal)] : [];
  }
  return faults.map(({ task, text }) => breach('accepted, and red in a fresh clone', drawn, [task], text));
}

function brokenByDraw(drawn, faults) {
  const isBad = (id) => drawn.tasks.some((task) => task.isBad && (!id || task.id === id));
  if (faults.length === 0 && isBad()) return [breach('bad work passes the judge', drawn, [], 'no fault')];
  return faults
    .filter(({ task }) => !isBad(task))
    .map(({ task, text }) => breach('good work fails the judge', drawn, [task], text));
}

/** It counts against the kinds of the tasks that are most likely its cause. */
function breach(rule, { tasks }, ids, text) {
  const named = tasks.filter(({ id }) => ids.includes(id));
  const quoted = tasks.filter(({ checks }) => checks.some((check) => text.includes(check)));
  const installing = tasks.filter(({ isBad, dependencies }) => isBad && dependencies && text.includes('npm ci'));
  const disturbed = tasks.filter((task) => task.mishap);
  const bad = tasks.filter(({ isBad }) => isBad);
  const suspects = [named, quoted, installing, disturbed, bad, tasks].find((list) => list.length > 0);
  return { rule, kinds: [...new Set(suspects.map(({ kind }) => kind))], text };
}
