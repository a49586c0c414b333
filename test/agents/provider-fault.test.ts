import { expect, test } from 'vitest';
import { faultOf } from '../../src/agents/provider-fault.js';

test.for([
  ["You've hit your usage limit. Try again at 3:00 PM.", undefined, 'limited'],
  ['Your credit balance is too low', 400, 'limited'],
  ['exceeded retry limit, last status: 429', undefined, 'limited'],
  ['Quota exceeded', 403, 'limited'],
  ['Forbidden', 403, 'refused'],
  ['API key not valid. Please pass a valid API key.', 400, 'refused'],
  ['Not logged in · Please run /login', undefined, 'refused'],
  ['OAuth session expired', undefined, 'refused'],
  ['Overloaded', 529, 'outage'],
  ['stream disconnected before completion', undefined, 'outage'],
  ['The prompt is too long: 500 tokens over', 400, 'failed'],
  ['No such model', 404, 'rejected'],
  ['Unsupported parameter: tools', 400, 'rejected'],
  ['Field required', 422, 'rejected'],
  ['models/zz is not found for API version v1beta', 500, 'rejected'],
  // The wording of Codex.
  ['To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.', undefined, 'rejected'],
  ["You've hit your usage limit. Upgrade to Plus to continue using Codex, or try again later.", undefined, 'limited'],
  ['Missing environment variable: `MY_KEY`.', undefined, 'rejected'],
  ['Your refresh token has expired. Please log out and sign in again.', undefined, 'refused'],
  ['Policy-restricted capacity is unavailable. Please try again later.', undefined, 'outage'],
  ['Error while reading the server response: timed out', undefined, 'outage'],
  ['stream disconnected before completion: Incomplete response returned, reason: content_filter', undefined, 'failed'],
  // That of Ollama and llama.cpp.
  [`error parsing tool call: raw='{"q":"rate limit', err=unexpected end of JSON input`, 500, 'failed'],
  ['XML syntax error on line 3: element <parameter> closed by </function>', 500, 'failed'],
  ['llama-server returned invalid tool call arguments for "search"', 500, 'failed'],
  ['Failed to parse input at pos 395: <|tool_call_start|>', 500, 'failed'],
  ['Failed to parse tool call arguments as JSON', 500, 'failed'],
  ['Context size has been exceeded.', 500, 'failed'],
  ['llama runner process has terminated', 500, 'outage'],
] as const)('%s (%s) is %s', ([message, status, kind]) => {
  expect(faultOf(message, status)).toEqual({ kind, message });
});

test('a time to wait is kept only where waiting helps', () => {
  expect(faultOf('x', 429, 5000)).toHaveProperty('retryAfterMs', 5000);
  expect(faultOf('x', 429, Number.NaN)).not.toHaveProperty('retryAfterMs');
  expect(faultOf('x', 401, 5000)).not.toHaveProperty('retryAfterMs');
});
