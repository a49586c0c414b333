// The size of the hot state after 10 finished runs and after many, as the server counts it.
import { parseArgs } from 'node:util';
import { createTeam } from '../../dist/index.js';
import { defaultServer } from '../binaries.js';
import { Stage } from '../stage.js';

const { values } = parseArgs({ options: { server: { type: 'string' }, runs: { type: 'string', default: '1000' } } });
const stage = new Stage({ server: values.server ?? defaultServer() });
await stage.startServers(1);
const nats = `127.0.0.1:${stage.servers[0].port}`;
const tasks = [
  { id: 'first', owner: 'one', run: () => 1 },
  { id: 'second', owner: 'other', depends_on: ['first'], run: () => 2 },
];

let done = 0;
for (const runs of [10, Number(values.runs)]) {
  const team = await createTeam({ dir: stage.origin, name: 'measured', nats });
  for (; done < runs; done++) if ((await team.run({ tasks })).status !== 'accepted') throw new Error('A run failed.');
  await team.close();
  const nc = await stage.connect();
  const { state } = await (await nc.jetstreamManager()).streams.info('KV_troupe_measured_state');
  await nc.close();
  console.log(`After ${runs} runs: ${state.messages} records, ${state.bytes} bytes.`);
}
await stage.close();
