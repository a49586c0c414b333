// From the address that a person wrote to a client of the SDK. It is slow to load, so import this file lazily.
import { AgentCard } from '@a2a-js/sdk';
import { type Client, ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { z } from 'zod';
import { faultsOf } from '../../common/errors.js';
import { jsonOf } from '../../common/json.js';
import { CHECK_ADDRESS, elsewhere, exchange, type Line, RemoteFault, TELL_KEEPER, type Waits } from './exchange.js';
import { describeFault, descriptionOf } from './words.js';

export const CARD_MS = 10_000;
const BINDINGS = ['JSONRPC', 'HTTP+JSON'];

const cardSchema = z.looseObject({
  name: z.string(),
  description: z.string().default(''),
  supportedInterfaces: z
    .array(z.looseObject({ url: z.string(), protocolBinding: z.string(), protocolVersion: z.string().default('') }))
    .default([]),
});

export interface Connection {
  description?: string;
  client(waits: Waits): Promise<Client>;
}

/** What its card says, or else why the agent cannot be asked. */
export async function lookAtCard(line: Line, ms = CARD_MS): Promise<{ description?: string; problem?: string }> {
  try {
    return { description: (await connect(line, ms)).description };
  } catch (error) {
    line.signal.throwIfAborted();
    return { problem: describeFault(line, error) };
  }
}

export async function connect(line: Line, ms: number): Promise<Connection> {
  const card = await readCard(line, ms);
  const spoken = card.supportedInterfaces.filter(
    ({ url, protocolBinding, protocolVersion }) =>
      URL.canParse(url) && BINDINGS.includes(protocolBinding.toUpperCase()) && /^1(\.|$)/.test(protocolVersion),
  );
  const [first] = spoken;
  if (!first) throw new RemoteFault('does not offer A2A 1.0 over JSON-RPC or HTTP+JSON', TELL_KEEPER);
  const { origin } = new URL(line.remote.url);
  const own = spoken.find(({ url }) => new URL(url).origin === origin);
  if (!own) throw elsewhere(new URL(first.url));
  return {
    description: descriptionOf(line, card.description),
    client(waits) {
      const fetchImpl: typeof fetch = (url, init = {}) => exchange(line, new URL(String(url)), init, waits);
      const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })];
      return new ClientFactory({ transports }).createFromAgentCard(AgentCard.fromJSON({ supportedInterfaces: [own] }));
    },
  };
}

async function readCard(line: Line, ms: number): Promise<z.infer<typeof cardSchema>> {
  const { url } = line.remote;
  const address = new URL(url.endsWith('/agent-card.json') ? url : `${url}/.well-known/agent-card.json`);
  const response = await exchange(line, address, { headers: { 'A2A-Version': '1.0' } }, { wholeMs: ms, bodyMs: ms });
  if (!response.ok)
    throw new RemoteFault(`has no card at ${address.pathname} (HTTP ${response.status})`, CHECK_ADDRESS);
  const value = jsonOf(await response.text());
  if (value === undefined) throw new RemoteFault('has a card that is not JSON', CHECK_ADDRESS);
  const { data, error } = cardSchema.safeParse(value);
  if (!data) throw new RemoteFault(`has a malformed card (${faultsOf(error)})`, TELL_KEEPER);
  return data;
}
