import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { check } from '../checker.js';
import { eventually } from '../eventually.js';
import { readHistory } from '../history.js';
import { Stage, TEAM } from '../stage.js';
import { task, verification } from '../workload.js';

const PATIENCE_MS = 30 * 60_000;

/**
 * Has serving hosts on three servers do a contract of tasks that only wait, and calls `meanwhile` as they do. Resolves
 * with the seconds from the run's start to its acceptance. Throws unless every task landed and no rule was broken.
 */
export async function runContract({ server, hosts, slots, tasks, wait }, meanwhile = () => {}) {
  const stage = new Stage({ server });
  try {
    await stage.startServers(3);
    for (let number = 1; number <= hosts; number++) await stage.startHost(`host${number}`, 'host.js', slots);
    const file = join(stage.dir, 'contract.json');
    const list = Array.from({ length: tasks }, (_, index) => task(`task${index}`, wait));
    writeFileSync(file, JSON.stringify({ tasks: list, max_tasks: tasks, concurrency: tasks, verification }));
    const user = await stage.startHost('user', 'submit.js', file);
    await user.printed(/^submitted$/m);
    await meanwhile(stage);
    await untilEnded(stage);
    // This is what makes the branch appear in the user's clone.
    await execa(process.execPath, [join(stage.build, 'troupe.js'), '--team', TEAM, 'status'], {
      ...user.options,
      extendEnv: false,
    });

    const history = await readHistory(stage);
    const [{ commits }] = Object.values(history.branches);
    const broken = [...check(history), ...(commits.length === tasks ? [] : [`${commits.length} tasks landed`])];
    if (broken.length > 0) throw new Error(broken.join('\n'));
    const timeOf = (kind) => Date.parse(history.journal.find(({ type }) => type === kind).at);
    return (timeOf('run.accepted') - timeOf('run.started')) / 1000;
  } finally {
    await stage.close();
  }
}

/** The trace's lines of one kind, each as `{ task, clone }`. */
export function traced({ trace }, kind) {
  const lines = readFileSync(trace, 'utf8').matchAll(new RegExp(`^${kind} \\S+ (\\S+) \\S+ (\\S+)`, 'gm'));
  return [...lines].map(([, task, clone]) => ({ task, clone }));
}

async function untilEnded(stage) {
  const nc = await stage.connect();
  const { streams } = await nc.jetstreamManager({ checkAPI: false });
  const newest = (state) =>
    streams.getMessage(`troupe_${TEAM}_events`, { last_by_subj: `team.${TEAM}.event.run.${state}` });
  await eventually(() => Promise.any(['accepted', 'failed'].map(newest)), PATIENCE_MS).finally(() => nc.close());
}
