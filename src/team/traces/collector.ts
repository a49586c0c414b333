// Where traces go and how, as OpenTelemetry's variables say.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { z } from 'zod';
import type { Environment } from '../../system/process.js';
import { hideEverywhere } from '../../system/redact.js';

export interface Collector {
  url: URL;
  headers: Record<string, string>;
  protocol: 'http/protobuf' | 'http/json';
  isGzipped: boolean;
  /** 0 is no limit. */
  timeoutMs: number;
  resource: Record<string, string>;
}

const TIMEOUT_MS = 10_000;
const KEY_HEADER = /auth|key|token|secret|pass|cookie/i;
/** Under any other header, a shorter value is more likely the name of a data set. */
const SHORTEST_KEY = 16;

const urlSchema = z
  .url({ protocol: /^https?$/ })
  .transform((text) => new URL(text))
  .refine(({ username, password }) => !username && !password);
const oneOf = <const Word extends string>(...words: Word[]): z.ZodType<Word, string> =>
  z.string().toLowerCase().pipe(z.enum(words));
const timeoutSchema = z
  .string()
  .regex(/^\d+$/)
  .transform((digits) => Math.min(Number(digits), 2 ** 31 - 1));

/** With no collector, `faults` says why. No fault quotes a value, since a key may stand in the wrong variable. */
export function readCollector(env: Environment): { collector?: Collector; faults: string[] } {
  const faults: string[] = [];
  let isUsable = true;
  /** The variable for traces wins over the one for all signals. */
  const nameOf = (option: string): string =>
    `OTEL_EXPORTER_OTLP_${env[`OTEL_EXPORTER_OTLP_TRACES_${option}`]?.trim() ? 'TRACES_' : ''}${option}`;
  const read = <T>(name: string, schema: z.ZodType<T, string>, wanted: string, instead?: string): T | undefined => {
    const text = env[name]?.trim();
    const parsed = text ? schema.safeParse(text) : undefined;
    if (parsed?.error) faults.push(`${name} must be ${wanted}. ${instead ?? 'No traces are sent.'}`);
    if (parsed?.error && !instead) isUsable = false;
    return parsed?.data;
  };

  hideKeys(env);
  const endpoint = nameOf('ENDPOINT');
  const url = read(endpoint, urlSchema, 'a URL such as http://localhost:4318, with no password in it');
  if (url && endpoint === 'OTEL_EXPORTER_OTLP_ENDPOINT') url.pathname = url.pathname.replace(/\/?$/, '/v1/traces');
  const protocols = 'http/protobuf or http/json, which a collector mostly takes on port 4318: Troupe has no gRPC';
  const protocol = read(nameOf('PROTOCOL'), oneOf('http/protobuf', 'http/json'), protocols) ?? 'http/protobuf';
  const list = 'a list such as name=value,other=value, with any comma or % in a value percent-encoded';
  const headers = read(nameOf('HEADERS'), pairsSchema.refine(areHeaders), list) ?? {};
  const isGzipped = read(nameOf('COMPRESSION'), oneOf('gzip', 'none'), 'gzip or none', 'It is ignored.') === 'gzip';
  const timeoutMs = read(nameOf('TIMEOUT'), timeoutSchema, 'a number of milliseconds', 'It is ignored.') ?? TIMEOUT_MS;
  const given = read('OTEL_RESOURCE_ATTRIBUTES', pairsSchema, list, 'It is ignored.');
  const resource = { ...given, 'service.name': env.OTEL_SERVICE_NAME?.trim() || given?.['service.name'] || 'troupe' };
  return {
    collector: url && isUsable ? { url, headers, protocol, isGzipped, timeoutMs, resource } : undefined,
    faults,
  };
}

/** Without its query, which may hold a key. */
export function addressOf({ url }: Collector): string {
  return url.origin + url.pathname;
}

const pairsSchema = z.string().transform((text, context) => {
  const pairs = pairsIn(text);
  if (pairs.every((pair) => pair !== undefined)) return Object.fromEntries(pairs);
  context.addIssue('It is no list of pairs.');
  return z.NEVER;
});

/** Undefined stands for a part that is no pair. */
function pairsIn(text: string): ([string, string] | undefined)[] {
  const parts = text.split(',').filter((part) => part.trim());
  return parts.map((part) => {
    const at = part.indexOf('=');
    try {
      const [name, value] = [part.slice(0, at), part.slice(at + 1)].map((each) => decodeURIComponent(each.trim()));
      return at > 0 && name ? [name, value ?? ''] : undefined;
    } catch {
      return undefined;
    }
  });
}

function areHeaders(headers: Record<string, string>): boolean {
  try {
    for (const [name, value] of Object.entries(headers)) {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    }
    return true;
  } catch {
    return false;
  }
}

/** From logs and reports, should a worker come upon one. */
function hideKeys(env: Environment): void {
  for (const text of [env.OTEL_EXPORTER_OTLP_HEADERS, env.OTEL_EXPORTER_OTLP_TRACES_HEADERS]) {
    hideEverywhere(text);
    for (const [name, value] of pairsIn(text ?? '').filter((pair) => pair !== undefined))
      if (KEY_HEADER.test(name) || value.length >= SHORTEST_KEY) hideEverywhere(value.split(' ').at(-1));
  }
}
