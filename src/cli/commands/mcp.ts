import { once } from 'node:events';
import { EXIT } from '../command.js';
import { projectRoot } from '../contract-file.js';
import type { CommandDefinition } from '../invocation.js';

export const mcp: CommandDefinition = {
  usage: 'mcp',
  summary: 'serve the team to your own agent or editor, by MCP on standard input and output',
  example: 'claude mcp add troupe -- troupe mcp',
  async run(invocation) {
    const { serveMcp } = await import('../../mcp/server.js');
    const clientLeft = once(process.stdin, 'end');
    const options = { name: invocation.text('team'), nats: invocation.text('nats'), notify: invocation.say };
    const close = await serveMcp(projectRoot(), options);
    await Promise.race([clientLeft, invocation.untilStopped()]).finally(close);
    return EXIT.done;
  },
};
