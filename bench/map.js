// Times `troupe map` on slow items against the least time that its concurrency formula allows.
// usage: node bench/map.js [items] [seconds for each] [token budget]
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const [count = 40, seconds = 10, budget] = process.argv.slice(2).map(Number);
const allowed = Math.min(count, Math.floor((budget ?? Number.POSITIVE_INFINITY) / 50_000), 8);
const troupe = fileURLToPath(new URL('../dist/troupe.js', import.meta.url));

let open = 0;
let most = 0;
const model = createServer(async (request, response) => {
  most = Math.max(most, ++open);
  request.resume();
  await delay(seconds * 1000);
  open--;
  const message = { content: JSON.stringify({ status: 'DONE', result: 'Fine.', confidence: 1 }) };
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices: [{ message }] }));
});
await once(model.listen(0, '127.0.0.1'), 'listening');

const dir = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
try {
  const agent = { use: 'openai-compatible', base_url: `http://127.0.0.1:${model.address().port}/v1`, model: 'slow' };
  writeFileSync(join(dir, 'troupe.yaml'), JSON.stringify({ default_agent: 'slow', agents: { slow: agent } }));
  for (let item = 1; item <= count; item++) writeFileSync(join(dir, `${item}.txt`), `Item ${item}\n`);
  const args = ['map', 'Judge {}', '*.txt', '--yes', '--json', ...(budget ? ['--budget', String(budget)] : [])];

  const began = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, [troupe, ...args], { cwd: dir, maxBuffer: 2 ** 28 });
  const took = (performance.now() - began) / 1000;

  const ideal = Math.ceil(count / allowed) * seconds;
  const { results } = JSON.parse(stdout);
  console.log(`${results.length} of ${count} items of ${seconds} s; at most ${most} at once, of ${allowed} allowed`);
  console.log(
    `${took.toFixed(2)} s for the whole command; ${(100 * (took / ideal - 1)).toFixed(1)}% over the ideal ${ideal} s`,
  );
  process.exitCode = results.length === count && most <= allowed && took <= ideal * 1.1 ? 0 : 1;
} finally {
  model.close();
  rmSync(dir, { recursive: true, force: true });
}
