import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import type { AgentCall } from '../../../src/agents/agent.js';
import { withToolServer } from '../../../src/agents/tools/tool-server.js';
import { packagePath } from '../../../src/common/package-path.js';
import { scratch } from '../../support/scratch.js';
import { askPeer } from '../call.js';

test('an agent that speaks MCP only over standard input reaches its tools', async () => {
  const outfile = join(scratch(), 'bridge.mjs');
  await build({
    entryPoints: [packagePath('src/agents/tools/mcp-bridge.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
  });

  await withToolServer({ role: 'leaf', tools: [askPeer], env: {} } as unknown as AgentCall, async ({ env }) => {
    const client = new Client({ name: 'test', version: '1' });
    onTestFinished(() => client.close());
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [outfile], env }));
    const { content } = await client.callTool({ name: 'ask', arguments: { question: 'Hm?' } });
    expect(content).toEqual([{ type: 'text', text: expect.stringContaining('says 42') }]);
  });
});
