// How soon work goes on when one of three hosts and one of three servers are lost for good, at the same moment.
import { parseArgs } from 'node:util';
import { defaultServer } from '../binaries.js';
import { eventually } from '../eventually.js';
import { TEAM } from '../stage.js';
import { runContract, traced } from './contract-run.js';

const { values } = parseArgs({
  options: { server: { type: 'string' }, tasks: { type: 'string', default: '100' }, silent: { type: 'boolean' } },
});
const tasks = Number(values.tasks);
const options = { server: values.server ?? defaultServer(), hosts: 3, slots: 3, tasks, wait: 2 };

const seconds = await runContract(options, async (stage) => {
  await eventually(() => traced(stage, 'ended').length >= tasks / 4, 600_000);
  const { router, leader } = await keyPlayers(stage);
  const atWork = () =>
    traced(stage, 'started').filter(
      ({ task, clone }) => clone === router.name && !traced(stage, 'ended').some((each) => each.task === task),
    );
  const orphans = await eventually(() => atWork().length > 0 && atWork());
  // A machine that loses power closes no connection, and so takes longer to notice than a process that is killed.
  for (const program of [router, leader]) void (values.silent ? program.pause() : program.kill());
  const death = performance.now();
  const isElsewhere = ({ task }) =>
    traced(stage, 'started').some((each) => each.task === task && each.clone !== router.name);
  await eventually(() => orphans.every(isElsewhere));
  const after = ((performance.now() - death) / 1000).toFixed(1);
  console.log(
    `${after} s after ${router.name} and ${leader.name} were lost, its ${orphans.length} tasks ran elsewhere.`,
  );
  await Promise.all([router.kill(), leader.kill()]);
});
console.log(`All ${tasks} tasks landed in ${seconds.toFixed(0)} s, and no rule was broken.`);

/** The worst to lose: the first host, which routes the mail, and the server that leads the team's commits. */
async function keyPlayers(stage) {
  const nc = await stage.connect();
  const { streams } = await nc.jetstreamManager();
  const { cluster } = await streams.info(`OBJ_troupe_${TEAM}_blobs`);
  await nc.close();
  return {
    router: stage.hosts[0],
    leader: stage.servers.find(({ name }) => name === cluster.leader),
  };
}
