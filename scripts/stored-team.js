// Stores a team in the midst of its work as test/fixtures/team-format-N.json, which every later version must open.
// Run it once for each format, after `npm run build`.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultServer } from '../chaos/binaries.js';
import { eventually } from '../chaos/eventually.js';
import { Stage } from '../chaos/stage.js';
import { createTeam } from '../dist/index.js';
import { tally } from '../test/fixtures/tally.js';

const stage = new Stage({ server: defaultServer() });
await stage.startServers(1);
process.env.TROUPE_CACHE_DIR = join(stage.dir, 'cache');
const started = join(stage.dir, 'started');
const env = { PATH: process.env.PATH, HOLD: started };
const nats = `127.0.0.1:${stage.servers[0].port}`;
const team = await createTeam({ dir: stage.origin, name: 'stored', nats, env, machines: { tally } });

await team.spawnMember({ name: 'ledger', machine: 'tally' });
await team.spawnMember({ name: 'keeper', domain: 'what must last' });
await team.send('keeper', 'Formats only grow.');
await team.send('ledger', { type: 'add', amount: 2 }, { id: 'first' });
await team.drained();
await team.pause('ledger');
await team.send('ledger', { type: 'add', amount: 3 });

const task = (id, more) => ({ id, description: id, outputs: [{ file: id }], run: `echo ${id} >> ${id}`, ...more });
const tasks = [
  task('accepted'),
  task('waiting', { verification: [{ manual: 'It reads well.' }] }),
  task('interrupted', {
    depends_on: ['accepted'],
    run: 'echo once >> interrupted; if [ -n "$HOLD" ]; then touch "$HOLD"; sleep 600; fi',
  }),
  task('pending', { depends_on: ['waiting', 'interrupted'] }),
];
await team.run({ tasks }, { wait: false });
await eventually(async () => existsSync(started) && (await team.status()).tasks[1].state === 'waiting');
await team.close();

const nc = await stage.connect();
const manager = await nc.jetstreamManager();
const streams = [];
for await (const { config, state } of manager.streams.list()) {
  const messages = [];
  for (let seq = 1; seq <= state.last_seq; seq++) {
    const message = await manager.streams.getMessage(config.name, { seq }).catch(ifReplaced);
    messages.push(message && exported(message));
  }
  if (config.name.includes('stored')) streams.push({ config, messages });
}
await nc.close();

const bundle = join(stage.dir, 'bundle');
stage.git('bundle', 'create', '--quiet', bundle, 'main');
const records = streams.find(({ config }) => config.name.startsWith('KV_')).messages;
const { format } = JSON.parse(records.find((message) => message?.text).text);
const file = `test/fixtures/team-format-${format}.json`;
writeFileSync(file, JSON.stringify({ repository: readFileSync(bundle, 'base64'), streams }));
execFileSync('npx', ['biome', 'format', '--write', file]);
await stage.close();
console.log(`Wrote ${file}.`);

function exported({ subject, header, data }) {
  const headers = Object.fromEntries(
    [...header].filter(([name]) => name === 'KV-Operation').map(([name, [value]]) => [name, value]),
  );
  const bytes = Buffer.from(data);
  const isText = Buffer.from(bytes.toString()).equals(bytes);
  return { subject, headers, ...(isText ? { text: bytes.toString() } : { base64: bytes.toString('base64') }) };
}

function ifReplaced(error) {
  if (error.code === '404') return null;
  throw error;
}
