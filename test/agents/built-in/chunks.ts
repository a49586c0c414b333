import { scriptedAgent } from '../../support/agents.js';
import { callAgent, settingsOf } from '../call.js';
import { type Respond, rawServer, stream } from '../server.js';

export const delta = (fields: object, finish_reason?: string) => ({ choices: [{ delta: fields, finish_reason }] });
export const usage = (prompt_tokens: number) => ({ choices: [], usage: { prompt_tokens, completion_tokens: 5 } });
export const toolCall = (name: string, input: object, id = 'one') => ({
  tool_calls: [{ index: 0, id, function: { name, arguments: JSON.stringify(input) } }],
});
export const done = stream(delta({ content: 'Done.' }, 'stop'), '[DONE]');

export async function workWith(responds: Respond[], overrides = {}) {
  const server = await rawServer(...responds);
  const outcome = await callAgent(settingsOf(scriptedAgent('openai-compatible', server)), overrides);
  return { ...outcome, bodies: server.bodies };
}
