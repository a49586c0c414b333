// Spans in OTLP's two encodings. The names and numbers of the fields are those of opentelemetry-proto.
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { EndedSpan } from '../../views/trace/spans.js';
import type { Collector } from './collector.js';

const INTERNAL = 1;
const ERROR = 2;

type Value = string | number | Message | Message[] | undefined;
interface Message {
  [field: string]: Value;
}
type Scalar = 'string' | 'hex' | 'int64' | 'fixed64' | 'double';
interface Fields {
  [field: string]: [number: number, type: Scalar | Fields];
}

const PAIR: Fields = {
  key: [1, 'string'],
  value: [2, { stringValue: [1, 'string'], intValue: [3, 'int64'], doubleValue: [4, 'double'] }],
};
const SPAN: Fields = {
  traceId: [1, 'hex'],
  spanId: [2, 'hex'],
  parentSpanId: [4, 'hex'],
  name: [5, 'string'],
  kind: [6, 'int64'],
  startTimeUnixNano: [7, 'fixed64'],
  endTimeUnixNano: [8, 'fixed64'],
  attributes: [9, PAIR],
  status: [15, { code: [3, 'int64'] }],
};
const SCOPE_SPANS: Fields = { scope: [1, { name: [1, 'string'] }], spans: [2, SPAN] };
const REQUEST: Fields = {
  resourceSpans: [1, { resource: [1, { attributes: [1, PAIR] }], scopeSpans: [2, SCOPE_SPANS] }],
};

/** The body of one request. */
export function encode({ protocol, resource }: Collector, spans: readonly EndedSpan[]): Uint8Array {
  const scopeSpans = [{ scope: { name: 'troupe' }, spans: spans.map(spanOf) }];
  const request = { resourceSpans: [{ resource: { attributes: pairsOf(resource) }, scopeSpans }] };
  if (protocol === 'http/json') return Buffer.from(JSON.stringify(request));
  return write(new BinaryWriter(), request, REQUEST).finish();
}

function spanOf({ traceId, id, parent, name, from, to, attributes }: EndedSpan): Message {
  return {
    traceId,
    spanId: id,
    parentSpanId: parent,
    name,
    kind: INTERNAL,
    startTimeUnixNano: `${from}000000`,
    endTimeUnixNano: `${to}000000`,
    attributes: pairsOf(attributes),
    status: attributes['error.type'] ? { code: ERROR } : undefined,
  };
}

function pairsOf(attributes: Readonly<Record<string, string | number | undefined>>): Message[] {
  return Object.entries(attributes).flatMap(([key, value]): Message[] => {
    if (typeof value !== 'number') return value ? [{ key, value: { stringValue: value } }] : [];
    // A backend wants one type under one key, and a cost may happen to be whole.
    const isCount = Number.isSafeInteger(value) && !key.endsWith('.usd');
    return [{ key, value: isCount ? { intValue: String(value) } : { doubleValue: value } }];
  });
}

function write(writer: BinaryWriter, message: Message, fields: Fields): BinaryWriter {
  for (const [name, [number, type]] of Object.entries(fields))
    for (const value of [message[name] ?? []].flat()) {
      if (typeof type === 'object')
        write(writer.tag(number, WireType.LengthDelimited).fork(), value as Message, type).join();
      else if (type === 'string') writer.tag(number, WireType.LengthDelimited).string(String(value));
      else if (type === 'hex') writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(String(value), 'hex'));
      else if (type === 'int64') writer.tag(number, WireType.Varint).int64(String(value));
      else if (type === 'fixed64') writer.tag(number, WireType.Bit64).fixed64(String(value));
      else writer.tag(number, WireType.Bit64).double(Number(value));
    }
  return writer;
}
