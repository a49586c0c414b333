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
  ['Overloaded', 529, 'outage'],
  ['stream disconnected before completion', undefined, 'outage'],
  ['The prompt is too long: 500 tokens over', 400, 'failed'],
  ['No such model', 404, 'failed'],
] as const)('%s (%s) is %s', ([message, status, kind]) => {
  expect(faultOf(message, status)).toEqual({ kind, message });
});

test('a time to wait is kept only where waiting helps', () => {
  expect(faultOf('x', 429, 5000)).toHaveProperty('retryAfterMs', 5000);
  expect(faultOf('x', 429, Number.NaN)).not.toHaveProperty('retryAfterMs');
  expect(faultOf('x', 401, 5000)).not.toHaveProperty('retryAfterMs');
});
