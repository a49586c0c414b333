// A program of its own: it joins an agent that speaks MCP only over standard input and output to its call's tools.
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { messageOf } from '../../common/errors.js';

const { TROUPE_MCP_URL: url = '', TROUPE_MCP_TOKEN: token } = process.env;
const agent = new StdioServerTransport();
const troupe = new StreamableHTTPClientTransport(new URL(url), {
  requestInit: { headers: { Authorization: `Bearer ${token}` } },
});

agent.onmessage = (message) => troupe.send(message).catch(giveUp);
troupe.onmessage = (message) => agent.send(message).catch(giveUp);
process.stdin.on('end', () => process.exit());
await troupe.start();
await agent.start();

function giveUp(error: unknown): never {
  console.error(`Troupe's tools cannot be reached: ${messageOf(error)}`);
  process.exit(1);
}
