import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { allowing } from '../../system/supervisor.js';
import type { AgentCall } from '../agent.js';
import { callTool, inputSchemaOf } from './call-tool.js';

/** Not `troupe`, under which a user may have attached `troupe mcp`: a program would merge the two entries. */
export const SERVER_NAME = 'troupeteam';
export const TOKEN_VARIABLE = 'TROUPE_MCP_TOKEN';
/** A tool may wait for a peer or a person, so only the call's own time limit should end it. */
export const TOOL_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const HEARTBEAT_MS = 15_000;

export interface ToolServer {
  url: string;
  token: string;
}

/** Serves the call's tools over MCP while `use` runs. `use` gets the call with the address and token in its `env`. */
export async function withToolServer<T>(
  call: AgentCall,
  use: (call: AgentCall, server: ToolServer) => Promise<T>,
): Promise<T> {
  const token = randomBytes(24).toString('hex');
  const http = createServer((request, response) => {
    if (!holds(request, token)) response.writeHead(401).end(`Send "Authorization: Bearer $${TOKEN_VARIABLE}".\n`);
    // MCP has a server refuse other origins, and no page has this one.
    else if (request.headers.origin !== undefined) response.writeHead(403).end();
    else if (request.method !== 'POST') response.writeHead(405, { allow: 'POST' }).end();
    else answer(call, request, response).catch(() => response.destroy());
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  const env = { ...call.env, ...pastProxies(call.env), TROUPE_MCP_URL: url, [TOKEN_VARIABLE]: token };
  try {
    return await use({ ...call, env, supervisor: allowing(call.supervisor, { network: [url] }) }, { url, token });
  } finally {
    http.close();
    http.closeAllConnections();
  }
}

function holds(request: IncomingMessage, token: string): boolean {
  const [given, wanted] = [Buffer.from(request.headers.authorization ?? ''), Buffer.from(`Bearer ${token}`)];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

/** A proxy could not reach this machine's loopback, and must not see the token. */
function pastProxies(env: AgentCall['env']): AgentCall['env'] {
  const hosts = env.no_proxy || env.NO_PROXY;
  const all = hosts === '*' ? hosts : [hosts, '127.0.0.1'].filter(Boolean).join(',');
  return { no_proxy: all, NO_PROXY: all };
}

/** Keeps no session: each request gets a server of its own, and the SDK is loaded only for an agent that connects. */
async function answer(call: AgentCall, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const [{ Server }, { StreamableHTTPServerTransport }, types] = await Promise.all([
    import('@modelcontextprotocol/sdk/server/index.js'),
    import('@modelcontextprotocol/sdk/server/streamableHttp.js'),
    import('@modelcontextprotocol/sdk/types.js'),
  ]);
  let heartbeat: NodeJS.Timeout | undefined;
  const server = new Server({ name: SERVER_NAME, version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({
    tools: call.tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: inputSchemaOf(tool),
    })),
  }));
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params }, { sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    if (progressToken !== undefined) {
      // Clients that time out by themselves start their clock again at each sign of progress.
      const beat = (): Promise<void> =>
        sendNotification({ method: 'notifications/progress', params: { progressToken, progress: performance.now() } });
      heartbeat = setInterval(() => beat().catch(() => response.destroy()), HEARTBEAT_MS);
    }
    const { text, isError } = await callTool(call, params.name, params.arguments ?? {});
    return { content: [{ type: 'text', text }], isError };
  });
  response.on('close', () => {
    clearInterval(heartbeat);
    void server.close();
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
