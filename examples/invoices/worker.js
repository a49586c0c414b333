// Stands where an agent would: it writes the module that its task asks for, and says that it is done.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const { TROUPE_TASK: task, TROUPE_PACK, TROUPE_REPORT } = process.env;
const { lastFailure } = JSON.parse(readFileSync(TROUPE_PACK, 'utf8'));

const modules = {
  money: `export function add(a, b) {
  if (a.currency !== b.currency) throw new Error('The currencies differ.');
  return { cents: a.cents + b.cents, currency: a.currency };
}
`,
  // It rounds down until its pack shows it a failure.
  tax: `export function taxOn({ cents, currency }, percent) {
  return { cents: Math.${lastFailure ? 'round' : 'floor'}((cents * percent) / 100), currency };
}
`,
  format: `export function format({ cents, currency }) {
  return (cents / 100).toFixed(2) + ' ' + currency;
}
`,
  invoice: `import { format } from './format.js';
import { add } from './money.js';
import { taxOn } from './tax.js';

export function total(lines, taxPercent) {
  const net = lines.reduce(add);
  return format(add(net, taxOn(net, taxPercent)));
}
`,
};

mkdirSync('src', { recursive: true });
writeFileSync(`src/${task}.js`, modules[task]);
const learned = lastFailure ? ['Tax is rounded to the nearest cent, not down.'] : [];
writeFileSync(TROUPE_REPORT, JSON.stringify({ status: 'DONE', summary: `Wrote src/${task}.js.`, learned }));
