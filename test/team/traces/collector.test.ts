import { expect, test } from 'vitest';
import { isTracing } from '../../../src/common/tracing.js';
import { readCollector } from '../../../src/team/traces/collector.js';

const ENDPOINT = 'http://127.0.0.1:4318';
const otlp = (options: Record<string, string>) =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]));

test('the variables are read as the specification says', () => {
  const urlOf = (options: Record<string, string>) => readCollector(otlp(options)).collector.url.href;
  expect(urlOf({ ENDPOINT, TRACES_ENDPOINT: '' })).toBe(`${ENDPOINT}/v1/traces`);
  expect(urlOf({ ENDPOINT: `${ENDPOINT}/otlp/` })).toBe(`${ENDPOINT}/otlp/v1/traces`);
  expect(urlOf({ ENDPOINT: 'unused', TRACES_ENDPOINT: ENDPOINT })).toBe(`${ENDPOINT}/`);
  expect(readCollector(otlp({ ENDPOINT }))).toMatchObject({
    collector: { protocol: 'http/protobuf', isGzipped: false, timeoutMs: 10_000 },
    faults: [],
  });
  const env = {
    ...otlp({ ENDPOINT, HEADERS: 'lost=1', TRACES_HEADERS: ' a = b%2Cc== , d=e,', TRACES_COMPRESSION: 'GZIP' }),
    OTEL_RESOURCE_ATTRIBUTES: 'service.name=given,x=y',
  };
  const { headers, isGzipped, resource } = readCollector(env).collector;
  expect([headers, isGzipped, resource]).toEqual([{ a: 'b,c==', d: 'e' }, true, { 'service.name': 'given', x: 'y' }]);
  expect(readCollector({ ...env, OTEL_SERVICE_NAME: 'named' }).collector.resource['service.name']).toBe('named');

  const isOn = (more: object) => isTracing({ ...otlp({ ENDPOINT }), ...more });
  expect([{}, { OTEL_SDK_DISABLED: 'false' }, { OTEL_TRACES_EXPORTER: 'console, otlp' }].map(isOn)).not.toContain(
    false,
  );
  const off = [otlp({ ENDPOINT: ' ' }), { OTEL_SDK_DISABLED: 'true' }, { OTEL_TRACES_EXPORTER: 'none' }];
  expect(off.map(isOn)).not.toContain(true);
});

test.for([
  ['OTEL_EXPORTER_OTLP_ENDPOINT', 'PLANTED:4318', false],
  ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'http://me:PLANTED@127.0.0.1', false],
  ['OTEL_EXPORTER_OTLP_PROTOCOL', 'grpc', false],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'Authorization: Bearer PLANTED', false],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'a=PLANTED%0Ab', false],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'a=PLANTED%', false],
  ['OTEL_EXPORTER_OTLP_TIMEOUT', '10s', true],
  ['OTEL_EXPORTER_OTLP_COMPRESSION', 'zstd', true],
  ['OTEL_RESOURCE_ATTRIBUTES', 'PLANTED', true],
] as const)('%s=%s is one fault, which does not quote it', ([name, value, isUsable]) => {
  const { collector, faults } = readCollector({ ...otlp({ ENDPOINT }), [name]: value });
  expect(faults).toEqual([expect.stringMatching(`^${name} must be`)]);
  expect(faults[0]).not.toContain(value);
  expect(collector !== undefined).toBe(isUsable);
});
