import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';

export interface Got {
  traceId: string;
  id: string;
  parent?: string;
  name: string;
  from: number;
  to: number;
  attributes: Record<string, string | number | undefined>;
}

type Pair = { key: string; value: { stringValue?: string; intValue?: string; doubleValue?: number } };

export const valuesOf = (pairs: Pair[]) =>
  Object.fromEntries(
    pairs.map(({ key, value }) => [key, value.stringValue ?? value.doubleValue ?? Number(value.intValue)]),
  );

/** A plain listener for OTLP in JSON. While `trouble` is set, that answers instead, and nothing is taken. */
export async function listener() {
  const changes = new EventEmitter();
  const state = {
    spans: [] as Got[],
    requests: [] as { path?: string; headers: IncomingHttpHeaders; body: string }[],
    trouble: undefined as ((response: ServerResponse) => void) | undefined,
  };
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    const body = String(request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes);
    state.requests.push({ path: request.url, headers: request.headers, body });
    if (state.trouble) state.trouble(response);
    else {
      for (const span of JSON.parse(body).resourceSpans[0].scopeSpans[0].spans) {
        const [from, to] = [span.startTimeUnixNano, span.endTimeUnixNano].map((ns) => Number(BigInt(ns) / 1000000n));
        const { traceId, spanId: id, parentSpanId: parent, name } = span;
        state.spans.push({ traceId, id, parent, name, from, to, attributes: valuesOf(span.attributes) });
      }
      response.end('{}');
    }
    changes.emit('request');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const url = `http://127.0.0.1:${port}`;
  return Object.assign(state, {
    url,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
    stop,
    named: (name: string) => state.spans.filter((span) => span.name === name),
    async until(isSo: () => unknown) {
      while (!isSo()) await once(changes, 'request');
    },
  });
}

/** Whether these stages take long enough to be shown depends on the machine. */
const INCIDENTAL = /^(prepare|wait (slot|merge|turn|review|dependencies)|check caution)/;

/** Requires one whole trace, with each span once. Returns its outline, with the children of a span by name. */
export function outline(spans: readonly Got[], skipped = INCIDENTAL): string[] {
  const ids = new Set(spans.map(({ id }) => id));
  expect(ids.size).toBe(spans.length);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(spans.filter(({ parent }) => !ids.has(parent)).map(({ name }) => name)).toEqual(['run']);
  const under = (parent: string | undefined, indent: string): string[] =>
    spans
      .filter((span) => span.parent === parent && !skipped.test(span.name))
      .sort((a, b) => a.name.localeCompare(b.name) || a.from - b.from)
      .flatMap(({ id, name, attributes }) => [
        `${indent}${name}${attributes['error.type'] ? ' !' : ''}`,
        ...under(id, `${indent}  `),
      ]);
  return under(undefined, '');
}
