import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactor, secretsOf, streamRedactor, withKeys } from '../../src/system/redact.js';

test.each(['OPENAI_API_KEY', 'GH_TOKEN', 'AWS_SECRET_ACCESS_KEY', 'PGPASSWORD', 'db_pass', 'APIKEY2'])(
  'hides the value of %s',
  (name) => {
    expect(redactor({ [name]: 'a+b(c).d*e\n' })('x a+b(c).d*e y')).toBe('x [hidden] y');
  },
);

test.each([
  ['SHORT_KEY', 'true'],
  ['GIT_AUTHOR_NAME', 'Some Author'],
  ['GIT_CONFIG_KEY_0', 'core.hooksPath'],
  ['SSH_AUTH_SOCK', '/tmp/agent.sock'],
  ['TOKEN_FILE', '/run/token.txt'],
  ['KEYBOARD_LAYOUT', 'us-international'],
  ['REMOTE', 'ssh://git@example.com/repository'],
])('leaves %s alone', (name, value) => {
  expect(redactor({ [name]: value })(value)).toBe(value);
});

test("hides an agent's key under any name, but not the word that stands in for one", () => {
  const hide = redactor(withKeys({ LOCAL: 'ollama', REMOTE: 'sk-1' }, ['LOCAL', 'REMOTE', 'UNSET', undefined]));
  expect(hide('src/ollama.ts sk-1')).toBe('src/ollama.ts [hidden]');
});

test('hides listed names, however short their values', () => {
  const hide = redactor({ TROUPE_SECRET_NAMES: 'PIN, CODE,EMPTY', PIN: '4711', CODE: 'xyzzy', EMPTY: '' });
  expect(hide('PIN 4711 xyzzy')).toBe('PIN [hidden] [hidden]');
});

test.each([
  ['nats://me:pw@a:4222', 'nats://[hidden]@a:4222'],
  ['nats://first-token@a,nats://second-token@b', 'nats://[hidden]@a,nats://[hidden]@b'],
  ['nats://me:p@ss,word@a', 'nats://[hidden]@a'],
])('hides the credentials in %s', (url, shown) => {
  expect(redactor({ TROUPE_NATS_URL: url })(url)).toBe(shown);
});

test('hides a password as decoded from a URL, and a key as escaped in JSON', () => {
  const hide = redactor({ DATABASE_URL: 'db://me:long%2Fsecret@host', PRIVATE_KEY: 'line one\nline "two"' });
  expect(hide(`long/secret ${JSON.stringify('line one\nline "two"')}`)).toBe('[hidden] "[hidden]"');
});

test('a stream gives the same text however it is cut', () => {
  const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength });
  const property = fc.property(text(1, 4), text(1, 6), fc.array(text(0, 5)), (A, B, chunks) => {
    const env = { TROUPE_SECRET_NAMES: 'A,B', A, B };
    const stream = streamRedactor(secretsOf(env));
    expect(chunks.map(stream.write).join('') + stream.end()).toBe(redactor(env)(chunks.join('')));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
