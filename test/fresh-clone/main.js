import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { defaultServer } from '../../chaos/binaries.js';
import { count } from '../../chaos/count.js';
import { builtRelease, RELEASED, ROOT } from '../../chaos/release.js';
import { trial } from './trial.js';

const COMMAND = 'npm run fresh-clone --';

const options = new Command(COMMAND)
  .description('Runs drawn projects with the built command, and judges each accepted run by a fresh clone.')
  .option('--seed <n>', 'the first seed', count, 1)
  .option('--seeds <n>', 'how many seeds to try', count, 1)
  .option('--jobs <n>', 'how many to try at once', count, 2)
  .option('--release', `try the build of ${RELEASED} in place of this one`)
  .addOption(
    new Option('--direct', 'commit the work with no Troupe, to try the draws and the judge').conflicts('release'),
  )
  .option('--keep', "keep each draw's folder, with its repository, contract and report")
  .parse()
  .opts();

const troupe = options.direct ? undefined : { script: join(built(), 'dist/troupe.js'), server: defaultServer() };
const mode = ['release', 'direct'].flatMap((flag) => (options[flag] ? ` --${flag}` : [])).join('');
const started = performance.now();
const results = [];
let next = options.seed;
await Promise.all(Array.from({ length: Math.max(options.jobs, 1) }, tryEach));
printTotals();
process.exitCode = results.some(({ broken }) => broken.length > 0) ? 1 : 0;

function built() {
  if (options.release) return builtRelease();
  execFileSync(process.execPath, ['scripts/build.js'], { cwd: ROOT, stdio: 'inherit' });
  return ROOT;
}

async function tryEach() {
  while (next < options.seed + options.seeds) {
    const result = await trial(next++, { troupe, keep: options.keep });
    results.push(result);
    const { seed, story, broken, folder } = result;
    if (broken.length > 0 || folder) console.log(`seed ${seed}: ${story}`);
    for (const { rule, text } of broken) console.log(`  ${rule}: ${text}`);
    if (folder) console.log(`  Its files are in ${folder}`);
    else if (broken.length > 0) console.log(`  ${COMMAND} --seed ${seed} --keep${mode}`);
    if (results.length % 50 === 0) console.error(`${results.length} of ${options.seeds} draws are done.`);
  }
}

function printTotals() {
  const having = (test) => results.filter(test).length;
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`\n${results.length} draws in ${seconds} s: ${having(({ accepted }) => accepted)} accepted.`);
  const [good, goodAndAccepted] = [having(({ allGood }) => allGood), having((each) => each.allGood && each.accepted)];
  console.log(`${good} had only good work, and ${goodAndAccepted} of those were accepted.`);
  const seedsBy = new Map();
  for (const { seed, broken } of results) {
    for (const key of broken.flatMap(({ rule, kinds }) => kinds.map((kind) => `${rule}: ${kind}`))) {
      seedsBy.set(key, (seedsBy.get(key) ?? new Set()).add(seed));
    }
  }
  for (const key of [...seedsBy.keys()].sort()) console.log(`${String(seedsBy.get(key).size).padStart(5)}  ${key}`);
  console.log(`${having(({ broken }) => broken.length > 0)} of ${results.length} seeds broke a rule.`);
}
