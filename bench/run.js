// `npm run bench -- [--write] [row...]`: measures Troupe beside its peers. See docs/performance.md.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir, type } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureInstalled, root, runStep } from '../scripts/ensure-installed.js';
import { canRunOffline, sidesIn } from './apart.js';
import { chart } from './chart.js';
import { git } from './measure.js';
import { rows } from './rows.js';
import { HEADER, tableRow } from './table.js';

const PAGE = join(root, 'docs/performance.md');
const FIGURES = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s;

const { write, names } = readArguments();
const load = loadavg()[0].toFixed(1);
// Restate's package would report its install.
process.env.SCARF_ANALYTICS = 'false';
ensureInstalled();
ensureInstalled(join(root, 'bench'));
runStep('The build', process.execPath, ['scripts/build.js']);

const scratch = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
// Ctrl-C ends the side that is running, and that ends this through `finally`.
process.on('SIGINT', () => {});
try {
  const run = sidesIn(scratch);
  const server = run('jetstream.version');
  const canFlush = server.localeCompare('2.10', 'en', { numeric: true }) >= 0;
  if (!canFlush)
    console.error(`nats-server ${server} cannot flush each write. Name a later one in TROUPE_NATS_SERVER.`);
  const hasRestate = canRunOffline();
  if (!hasRestate) console.error('Restate is left out: it needs `unshare` and `ip`, to run with no network.');

  const lines = measure({ run, scratch, hasRestate, durabilities: canFlush ? [true, false] : [false] });
  const conditions = describeConditions(server);
  console.log(`\n${conditions}`);
  if (write) {
    const figures = `${[HEADER, ...lines.map(tableRow)].join('\n')}\n\n${conditions}\n`;
    writeFileSync(PAGE, readFileSync(PAGE, 'utf8').replace(FIGURES, figures));
    writeFileSync(join(root, 'docs/performance.svg'), chart(lines));
    runStep('The formatter', 'npx', ['biome', 'format', '--write', PAGE]);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

function readArguments() {
  const { values, positionals } = parseArgs({ allowPositionals: true, strict: false });
  const { write = false, ...unknown } = values;
  const isValid = Object.keys(unknown).length === 0 && positionals.every((name) => Object.hasOwn(rows, name));
  if (isValid && !(write && positionals.length > 0))
    return { write, names: positionals.length > 0 ? positionals : Object.keys(rows) };
  console.error(`Give --write to measure all and update the docs, or some of: ${Object.keys(rows).join(' ')}`);
  process.exit(2);
}

function measure(tools) {
  const lines = [];
  console.log(HEADER);
  for (const name of names) {
    for (const line of rows[name](tools)) {
      lines.push(line);
      console.log(tableRow(line));
    }
  }
  return lines;
}

function describeConditions(server) {
  const { dependencies } = JSON.parse(readFileSync(join(root, 'bench/package.json'), 'utf8'));
  const programs = [
    `Node ${process.versions.node}`,
    git(root, '--version').replace(' version', ''),
    `nats-server ${server}`,
    `LangGraph JS ${dependencies['@langchain/langgraph']}`,
    `Restate ${dependencies['@restatedev/restate-server']}`,
  ];
  const machine = `${type()} with ${availableParallelism()} cores (${cpus()[0].model.trim()})`;
  const minutes = (process.uptime() / 60).toFixed(1);
  return `Measured in ${minutes} minutes on ${machine}, from a load average of ${load}: ${programs.join(', ')}.`;
}
