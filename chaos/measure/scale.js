// Tasks a minute with one host and with four, where workers only wait. Each slot gets the same number of tasks.
import { parseArgs } from 'node:util';
import { defaultServer } from '../binaries.js';
import { runContract } from './contract-run.js';

const text = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({
  options: { server: { type: 'string' }, slots: text('2'), wait: text('10'), rounds: text('6') },
});
const [slots, wait, rounds] = [values.slots, values.wait, values.rounds].map(Number);

const rates = [];
for (const hosts of [1, 4]) {
  const tasks = hosts * slots * rounds;
  const seconds = await runContract({ server: values.server ?? defaultServer(), hosts, slots, tasks, wait });
  rates.push((tasks * 60) / seconds);
  console.log(
    `${hosts} × ${slots} slots: ${tasks} tasks in ${seconds.toFixed(1)} s, ${rates.at(-1).toFixed(1)} a minute`,
  );
}
console.log(`Four hosts do ${(rates[1] / rates[0]).toFixed(2)} times the tasks of one.`);
