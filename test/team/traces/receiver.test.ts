// otel-tui is a trace viewer for the terminal, around the OpenTelemetry Collector's own receiver.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, test } from 'vitest';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { needs } from '../../support/needs.js';
import { terminal } from '../../support/terminal.js';

const tools = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'troupe-test-tools');
const VIEWER = join(tools, 'otel-tui/bin/otel-tui');

test.for([
  ['the default protocol', {}],
  ['JSON with gzip', { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip' }],
] as const)("a real receiver shows a goal's trace, sent in %s", async ([, more], context) => {
  needs('otel-tui', existsSync(VIEWER), context);
  const here = planned([plan([task('greet', { verification: [{ test_passes: 'test -s greet.txt' }] })])], {
    otherwise: `write('greet.txt', 'hello');
      return { status: 'DONE', usage: { inputTokens: 1234, outputTokens: 56, usd: 0.25 } };`,
  });
  const [http, grpc] = [await getPort({ host: '127.0.0.1' }), await getPort({ host: '127.0.0.1' })];
  const flags = ['--host', '127.0.0.1', '--http', `${http}`, '--grpc', `${grpc}`, '--disable-internal-metrics'];
  const viewer = terminal(here, [VIEWER, ...flags], { columns: 300, rows: 70, env: { AUTH_TOKEN: 'let-me-in' } });
  Object.assign(here.env, more, {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${http}`,
    OTEL_EXPORTER_OTLP_HEADERS: 'Authorization=Bearer%20let-me-in',
    OTEL_SERVICE_NAME: 'shop-team',
  });
  await expect.poll(async () => (await here.troupe('doctor')).stdout, { timeout: 60_000 }).toMatch(/traces answers/);

  const ran = await here.troupe('Greet the reader', '--yes', '--json');
  expect(ran).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Traces') });
  await viewer.shows(/shop-team/);
  viewer.type('\r');
  const screen = await viewer.shows(/troupe\.run\.id[\s\S]*Enter: Toggle folding/);
  // A row of the timeline is a span's depth, its name and its duration.
  const rows = [...screen.matchAll(/^[│║]│( *└?)[▼ ]([a-z].*?) \d[^ │]* *│/gm)].map(
    ([, depth, name]) => ' '.repeat(depth.length) + name,
  );
  expect(rows.filter((row) => !/prepare|wait|caution|merge/.test(row))).toEqual([
    'run',
    ' plan',
    '  invoke_agent scripted',
    ' task greet',
    '  attempt 1',
    '   invoke_agent scripted',
    '   check task',
  ]);
  for (const text of [`troupe.run.id: ${ran.json.run}`, 'input_tokens: 1234', 'usd: 0.25', 'service.name: shop-team'])
    expect(screen).toContain(text);
});
