import { resolve } from 'node:path';
import { Command } from 'commander';
import { defaultServer } from './binaries.js';
import { count } from './count.js';
import { builtRelease, formatOf, RELEASED, ROOT } from './release.js';
import { upgradeTrial } from './upgrade-trial.js';

const path = (typed) => resolve(process.env.INIT_CWD ?? '.', typed);
const options = new Command('npm run upgrade-trial --')
  .description('Kills the released command in mid-run, has this one finish the run, and judges the result.')
  .option('--seed <n>', 'the first seed', count, 1)
  .option('--seeds <n>', 'how many seeds to try', count, 20)
  .option('--release <path>', `a built checkout of the release (default: ${RELEASED}, built in the cache)`, path)
  .option('--server <path>', 'the nats-server to use', path)
  .parse()
  .opts();

const { server = defaultServer(), release = builtRelease() } = options;
console.log(`From format ${formatOf(release)} to format ${formatOf(ROOT)}`);
let failed = 0;
for (let seed = options.seed; seed < options.seed + options.seeds; seed++) {
  const started = performance.now();
  const { story, broken, dir } = await upgradeTrial({ seed, release, server });
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`seed ${seed}: ${story}. ${broken.length} rules broken, ${seconds} s`);
  for (const fault of broken) console.log(`  ${fault}`);
  if (broken.length > 0 && dir) console.log(`  Its repository and logs are in ${dir}`);
  failed += Math.sign(broken.length);
}
console.log(`${failed} of ${options.seeds} seeds broke a rule.`);
process.exit(failed > 0 ? 1 : 0);
