import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { count } from '../../chaos/count.js';
import { sabotages } from '../../chaos/sabotage.js';
import { load } from './bundle.js';

const options = new Command('npm run simulate --')
  .description('Runs the real host on a simulated server and clock, with faults, and judges what happened.')
  .option('--seed <n>', 'the first seed', count, 1)
  .option('--seeds <n>', 'how many seeds to try', count, 1)
  .option('--jobs <n>', 'processes to share them among', count, 1)
  .addOption(new Option('--without <safeguard>', 'take it out of the source').choices(Object.keys(sabotages)))
  .addOption(
    new Option('--with <things>', 'only seeds whose recipe has these, as in flood,change=state').conflicts('jobs'),
  )
  .option('--until <pattern>', 'stop at the first broken rule that matches')
  .option('--trace', 'print every write and fault')
  .option('--json', 'print a line of JSON for each seed')
  .parse()
  .opts();

const started = performance.now();
const totals = { seeds: 0, failed: 0 };
await (options.jobs > 1 && !process.send ? share() : tryEach());
if (!options.json && !process.send) {
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`${totals.failed} of ${totals.seeds} seeds broke a rule, in ${seconds} s.`);
}
process.exitCode = totals.failed > 0 ? 1 : 0;

async function tryEach() {
  const { simulate, seedHas } = await load(options.without);
  for (let [seed, left] = [options.seed, options.seeds]; left > 0 && seed < 2 ** 31; seed++) {
    if (options.with && !seedHas(seed, options.with.split(','))) continue;
    left--;
    const result = await simulate(seed, options.trace && console.log);
    if (process.send) await new Promise((resolve) => process.send(result, resolve));
    else report(result);
    if (options.until && result.broken.some((fault) => RegExp(options.until).test(fault))) break;
  }
}

async function share() {
  const { seed, seeds, jobs } = options;
  const bound = (job) => seed + Math.floor((seeds * job) / jobs);
  const runPart = async (_, job) => {
    const part = ['--seed', bound(job), '--seeds', bound(job + 1) - bound(job)].map(String);
    const child = fork(fileURLToPath(import.meta.url), [...process.argv.slice(2), ...part]).on('message', report);
    const [code, signal] = await once(child, 'close');
    if (code !== 0) throw new Error(`The process for ${part.join(' ')} ended with ${code ?? signal}.`);
  };
  await Promise.all(Array.from({ length: jobs }, runPart));
}

function report(result) {
  const { seed, broken } = result;
  const replay = `npm run simulate -- --seed ${seed} --trace${options.without ? ` --without ${options.without}` : ''}`;
  totals.seeds++;
  totals.failed += Math.sign(broken.length);
  if (options.json) console.log(JSON.stringify({ ...result, replay }));
  else if (broken.length > 0) console.log([`seed ${seed}: ${replay}`, ...broken.slice(0, 5)].join('\n  '));
}
