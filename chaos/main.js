import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { defaultServer } from './binaries.js';
import { count } from './count.js';
import { sabotagedBuild, sabotages } from './sabotage.js';
import { trial } from './trial.js';

const options = new Command('npm run chaos --')
  .description('Injects faults into a team of real servers and hosts, and judges what happened.')
  .option('--seed <n>', 'the first seed', count, 1)
  .option('--seeds <n>', 'how many seeds to try', count, 1)
  .option('--faults <n>', 'faults for each seed', count, 50)
  .option('--hosts <n>', "serving hosts, beside the user's program", count, 2)
  .option('--single', 'one server, and not a cluster of three')
  .option('--server <path>', 'the nats-server to use')
  .addOption(new Option('--without <safeguard>', 'break a copy of the build').choices(Object.keys(sabotages)))
  .option('--verbose', 'print each fault')
  .parse()
  .opts();

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
const server = options.server ? resolve(process.env.INIT_CWD ?? '.', options.server) : defaultServer();
const servers = options.single ? 1 : 3;
const build = options.without && sabotagedBuild(options.without, tmpdir());
if (build) process.on('exit', () => rmSync(dirname(build), { recursive: true }));
console.log(`${servers} × ${execFileSync(server, ['--version'], { encoding: 'utf8' }).trim()}`);

const totals = { faults: {}, notes: 0, runs: 0, failed: 0 };
for (let seed = options.seed; seed < options.seed + options.seeds; seed++) {
  const started = performance.now();
  const seconds = () => `${((performance.now() - started) / 1000).toFixed(1)} s`;
  const say = (line) => options.verbose && console.log(`  ${seconds()} ${line}`);
  const { broken, counts = {}, history, dir } = await trial({ ...options, seed, server, servers, build, say });
  const notes = history?.taken.ledger.length ?? 0;
  const runs = Object.keys(history?.branches ?? {}).length;
  console.log(`seed ${seed}: ${notes} messages, ${runs} runs, ${broken.length} rules broken, ${seconds()}`);
  for (const fault of broken.slice(0, 10)) console.log(`  ${fault}`);
  if (broken.length > 0) console.log(`  Its logs, clones and stores are in ${dir}`);
  for (const [kind, n] of Object.entries(counts)) totals.faults[kind] = (totals.faults[kind] ?? 0) + n;
  totals.notes += notes;
  totals.runs += runs;
  totals.failed += Math.sign(broken.length);
}

const kinds = Object.entries(totals.faults).sort();
console.log(kinds.map(([kind, n]) => `${kind} ${n}`).join(', '));
console.log(
  `${kinds.reduce((sum, [, n]) => sum + n, 0)} faults, ${totals.notes} messages, ${totals.runs} runs. ` +
    `${totals.failed} of ${options.seeds} seeds broke a rule.`,
);
process.exit(totals.failed > 0 ? 1 : 0);
