import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { check } from './checker.js';
import { eventually } from './eventually.js';
import { injectFaults } from './faults.js';
import { readHistory } from './history.js';
import { Stage } from './stage.js';

const ENDS_WITHIN_MS = 240_000;

/**
 * One seed: a user and serving hosts at work, faults, and the verdict. The stage's folder is kept if a rule broke.
 * `disturb` takes the place of the seed's faults.
 */
export async function trial({ seed, faults, servers, hosts, server, build, say = () => {}, disturb, keep = true }) {
  const stage = new Stage({ server, build });
  let broken = [];
  try {
    await stage.startServers(servers);
    await Promise.all(Array.from({ length: hosts }, (_, index) => stage.startHost(`host${index + 1}`, 'host.js', 2)));
    // The hosts' clones lack the commit that the runs start from.
    stage.commit();
    const user = await stage.startHost('user', 'user.js');
    await eventually(() => /^started /m.test(readFileSync(stage.trace, 'utf8')), ENDS_WITHIN_MS);
    const counts = await (disturb?.(stage) ?? injectFaults(stage, seed, faults, say));
    user.tell('stop');
    const late = delay(ENDS_WITHIN_MS, 'it was still going on long after the last fault', { ref: false });
    const trouble = await Promise.race([user.printed(/^finished$/m).then(() => undefined, String), late]);
    const history = await readHistory(stage);
    broken = [...check(history), ...(trouble ? [`the run ends: ${trouble}`] : [])];
    return { broken, counts, history, dir: stage.dir };
  } catch (error) {
    broken = [`the run ends: ${error.stack}`];
    return { broken, dir: stage.dir };
  } finally {
    await stage.close({ keep: keep && broken.length > 0 });
  }
}
