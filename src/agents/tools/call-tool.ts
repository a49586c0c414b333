import { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import type { AgentCall, Tool } from '../agent.js';

export interface ToolResult {
  text: string;
  isError: boolean;
}

/** Runs a tool as an agent asked for it. Every refusal is a result, so that the agent can put it right. */
export async function callTool(
  { role, tools }: Pick<AgentCall, 'role' | 'tools'>,
  name: string,
  input: unknown,
): Promise<ToolResult> {
  const tool = tools.find((offered) => offered.name === name);
  if (!tool) {
    const offered = tools.map((each) => each.name).join(', ');
    const rule = offered ? `may only call these: ${offered}` : 'has no tools here';
    return { text: `The tool ${JSON.stringify(name)} is refused: a ${role} ${rule}.`, isError: true };
  }
  const parsed = tool.input.safeParse(input);
  if (!parsed.success) return { text: `Wrong input for ${name}:\n${z.prettifyError(parsed.error)}`, isError: true };
  try {
    return { text: await tool.call(parsed.data), isError: false };
  } catch (error) {
    return { text: messageOf(error), isError: true };
  }
}

export function inputSchemaOf(tool: Tool): { type: 'object' } {
  // Some providers refuse a schema that names its dialect.
  const { $schema: _dialect, ...schema } = z.toJSONSchema(tool.input, { io: 'input', unrepresentable: 'any' });
  return { ...schema, type: 'object' };
}
