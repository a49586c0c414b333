import { check } from '../../chaos/checker.js';
import { RELAYS } from '../../chaos/workload.js';
import { wake } from '../../src/actors/mail.js';
import { upgradeTeam } from '../../src/session/upgrade.js';
import { Faults } from './faults.js';
import { Recorder } from './history.js';
import { Hosts } from './hosts.js';
import { Writer } from './members.js';
import { anyPlan } from './plans.js';
import { CALM, Program } from './program.js';
import { Run } from './run.js';
import { World } from './world.js';

export { seedHas } from './recipe.js';

const MOST_EVENTS = 200_000;
// Longer than the router takes to save its progress, write out records and drop marks.
const TIDY_MS = 2500;

/** One seed: a user and hosts at work, faults, calm, and the verdict. One process runs one at a time. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print);
  const { time, recipe } = world;
  const user = new Program(world, 'user');
  const runs: Run[] = [];
  while (runs.length < recipe.runs) {
    const plan = await anyPlan(world);
    if (runs.every((run) => run.plan.id !== plan.id)) runs.push(new Run(world, user, plan));
  }
  const recorder = new Recorder(world, runs);

  let isOver = false;
  const unhandled = (error) => world.crashes.push(`nobody caught ${error?.stack}`);
  process.on('unhandledRejection', unhandled);
  void play(world, user, runs)
    .catch(user.fail)
    .then(() => {
      isOver = true;
    });
  await time.runWhile(() => !isOver && !world.crashes.length && time.now < world.deadline && time.events < MOST_EVENTS);
  process.off('unhandledRejection', unhandled);

  const late = isOver || world.crashes.length ? [] : ['the run ends: it was still going on long after the last fault'];
  const broken = [...check(recorder.history), ...runs.flatMap(({ rules }) => rules.broken), ...late];
  return { seed, broken, digest: world.digest, kinds: [...world.kinds], events: time.events };
}

async function play(world: World, user: Program, runs: Run[]) {
  const { time, recipe, server } = world;
  const hosts = new Hosts(world, runs);
  const faults = new Faults(world, hosts, user, runs);
  const writer = new Writer(world, user, hosts.present);
  const settle = async () => {
    const isMembers = (key: string) => !key.includes('/');
    await world.until(() => world.isQuiet && ![...world.commits.alarms.keys()].some(isMembers), 60_000);
    await time.sleep(TIDY_MS);
  };

  await upgradeTeam(user.bus);
  world.weather = recipe.weather;
  for (let count = 0; count < recipe.hosts; count++) hosts.start();
  if (recipe.members) await writer.spawn();
  const meddling = runs.map(({ person }) => person.meddleWhileStormy());
  await Promise.all([faults.storm(), recipe.members && writer.write()]);

  world.say('the faults stop');
  Object.assign(world, { weather: CALM, isStormy: false });
  await Promise.all(meddling);
  await Promise.all(runs.map(({ person }) => person.seeThrough()));
  await settle();
  await faults.thawAll();
  await settle();

  if (recipe.rewind) {
    faults.rewind();
    for (let count = 0; count < 3; count++) await writer.note(RELAYS[0]);
    await time.sleep(5000);
  }
  // Marks are dropped after mail.
  await wake(user.bus, [{ address: 'leader' }]);
  await settle();
  // What a host wrote too late, or on a stale read, is harmless. It stays until the log is trimmed.
  const mayHaveLeftovers = [...world.kinds].some((kind) => /freeze|stale read|after its death/.test(kind));
  const hasLeftovers = server.state.read().some(({ subject }) => /\.actor\..*\//.test(subject));
  if (world.dice.chance(0.1) || (hasLeftovers && mayHaveLeftovers)) {
    await faults.monthAway();
    await time.sleep(10_000);
    await settle();
  }
}
