// One request to the collector. Not with `fetch`, whose attempt to connect outlives an abort and so holds up an exit.
import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { gzipSync } from 'node:zlib';
import prettyMs from 'pretty-ms';
import { codeOf, rootCause } from '../../common/errors.js';
import type { EndedSpan } from '../../views/trace/spans.js';
import { addressOf, type Collector } from './collector.js';
import { encode } from './otlp.js';

export interface Failure {
  /** Whole sentences. They quote nothing that the collector said, which may repeat a header. */
  message: string;
  /** It is these very spans that the collector will not take. */
  isFinal?: boolean;
  retryAfterMs?: number;
}

const ENDPOINT = 'Check OTEL_EXPORTER_OTLP_ENDPOINT.';
const HEADERS = 'Check OTEL_EXPORTER_OTLP_HEADERS.';
const ADVICE: Record<number, string> = {
  401: HEADERS,
  403: HEADERS,
  404: ENDPOINT,
  405: ENDPOINT,
  415: 'Check OTEL_EXPORTER_OTLP_PROTOCOL and OTEL_EXPORTER_OTLP_COMPRESSION.',
};

/** Resolves with what went wrong, if anything did. A redirect is not followed, since the headers would go along. */
export async function post(
  collector: Collector,
  spans: readonly EndedSpan[],
  stop: AbortSignal,
): Promise<Failure | undefined> {
  const { url, protocol, isGzipped, timeoutMs } = collector;
  const said = (what: string): string => `The collector at ${addressOf(collector)} ${what}`.trim();
  const body = encode(collector, spans);
  const headers = {
    'user-agent': 'troupe',
    ...collector.headers,
    'content-type': protocol === 'http/json' ? 'application/json' : 'application/x-protobuf',
    ...(isGzipped && { 'content-encoding': 'gzip' }),
  };
  const timeout = timeoutMs > 0 ? AbortSignal.timeout(timeoutMs) : undefined;
  const signal = timeout ? AbortSignal.any([stop, timeout]) : stop;
  try {
    const request = (url.protocol === 'https:' ? secureRequest : plainRequest)(url, {
      method: 'POST',
      headers,
      signal,
      agent: false,
    });
    request.on('error', () => {}).end(isGzipped ? gzipSync(body) : body);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    response.destroy();
    const { statusCode: status = 0 } = response;
    if (status >= 200 && status < 300) return undefined;
    const after = response.headers['retry-after'] ?? '';
    return {
      message: said(`answered ${status}. ${ADVICE[status] ?? ''}`),
      isFinal: status === 400 || status === 413,
      retryAfterMs: (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()) || undefined,
    };
  } catch (error) {
    if (timeout?.aborted) return { message: said(`did not answer in ${prettyMs(timeoutMs)}.`) };
    if (stop.aborted) return { message: said('had not answered when Troupe ended.') };
    const code = codeOf(rootCause(error)) ?? 'no connection';
    // What a gRPC port says is no HTTP/1.
    const hint = code.startsWith('HPE_')
      ? 'Give it the port for OTLP over HTTP, mostly 4318, and not that for gRPC.'
      : '';
    return { message: said(`cannot be reached (${code}). ${ENDPOINT} ${hint}`) };
  }
}
