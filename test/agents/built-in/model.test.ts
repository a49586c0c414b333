import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { askPeer } from '../call.js';
import { type Body, json, type Respond, stream } from '../server.js';
import { delta, done, toolCall, usage, workWith } from './chunks.js';

const TASK = 'Count the herons.';
const prose = (words: number) => 'one two six ten '.repeat(words / 4);
const tokensIn = (sent: unknown) => Math.ceil(JSON.stringify(sent).length / 4);
const asking = toolCall('ask', { question: 'More?' });
const answering = (words: number) => ({ prompt: TASK, tools: [{ ...askPeer, call: async () => prose(words) }] });

test.for<[string, Respond, string]>([
  ['a 500 of Ollama', json(500, { error: { message: "error parsing tool call: raw='{'" } }), "raw='{'"],
  ['a 500 of llama.cpp', json(500, { error: { code: 500, message: 'Failed to parse input at pos 7' } }), 'pos 7'],
  ['an error in the stream', stream({ error: { code: 500, message: 'Failed to parse input at pos 7' } }), 'pos 7'],
  ["Ollama's stream that just ends", stream(delta({ reasoning: 'Hm' }), delta({})), 'malformed tool call'],
])('a malformed tool call that comes as %s is an unusable answer', async ([, respond, words]) => {
  const mended = await workWith([respond, done]);
  expect(mended.ending).toEqual({ kind: 'finished' });
  expect(mended.bodies[1].messages.at(-1).content).toContain(words);
  const { ending, bodies } = await workWith([respond]);
  expect(ending).toEqual({ kind: 'failed', message: expect.stringContaining(words) });
  expect(bodies).toHaveLength(3);
});

test('a server that sends `reasoning_content` gets it on every assistant turn, and no other does', async () => {
  const reasoningIn = ({ messages }: Body) =>
    messages.filter(({ role }) => role === 'assistant').map((message) => message.reasoning_content);
  const [empty, plain] = [stream(delta({}, 'stop')), stream(delta(asking, 'tool_calls'))];
  const thinking = stream(
    ...['I ', null, 'think.'].map((reasoning_content) => delta({ reasoning_content })),
    delta(asking, 'tool_calls'),
  );
  const { bodies } = await workWith([thinking, empty, plain, done]);
  expect(reasoningIn(bodies[3])).toEqual(['I think.', '(none)', '(none)']);
  expect(reasoningIn((await workWith([empty, plain, done])).bodies[2])).toEqual([undefined, undefined]);

  const demand = json(400, { error: { message: 'The `reasoning_content` in the thinking mode must be passed back.' } });
  const demanded = await workWith([empty, demand]);
  expect(demanded.bodies.slice(1).map(reasoningIn)).toEqual([[undefined], ['(none)']]);
  expect(demanded.ending.kind).toBe('rejected');
});

/** Cuts as Ollama's source does. `read` gets what the model would see of each request. */
function ollama(context: number, turns: number, read: string[]): Respond {
  let answered = 0;
  return (...given) => {
    const { tools, messages } = given[1];
    const [system, ...rest] = messages;
    while (rest.length > 1 && tokensIn([tools, system, rest]) > context) rest.shift();
    const kept = JSON.stringify([tools, system, rest]);
    const seen = kept.length / 4 > context ? kept.slice(-2 * context) : kept;
    read.push(seen);
    const astray = toolCall('write_file', { file_path: 'astray', content: '' });
    const said = !seen.includes(TASK) ? astray : answered++ < turns ? asking : { content: 'Done.' };
    stream(delta(said, 'stop'), usage(Math.ceil(seen.length / 4)), '[DONE]')(...given);
  };
}

test('a server that drops messages from the front never drops the task', async () => {
  const read = [];
  const { ending, log } = await workWith([ollama(4096, 20, read)], answering(500));
  expect(read.filter((seen) => !seen.includes(TASK))).toEqual([]);
  expect(ending).toEqual({ kind: 'finished', warning: expect.stringContaining('OLLAMA_CONTEXT_LENGTH') });
  expect(log).toContain('context is too small');
});

test('where one result overflows the context, the answer is not used and the result is cut', async () => {
  const { ending, call, bodies } = await workWith([ollama(4096, 2, [])], answering(6000));
  expect(ending.kind).toBe('finished');
  expect(readdirSync(call.cwd)).toEqual([]);
  expect(bodies.at(-1).messages.at(-1).content).toContain('[Cut');
});

test('a context that cuts the task itself is named at once, with the mend', async () => {
  const { ending, call, bodies } = await workWith([ollama(4096, 2, [])], { prompt: `${TASK} ${prose(4000)}` });
  expect(ending).toEqual({
    kind: 'rejected',
    message: expect.stringMatching(/only 2048 tokens.*OLLAMA_CONTEXT_LENGTH/s),
  });
  expect(bodies).toHaveLength(1);
  expect(readdirSync(call.cwd)).toEqual([]);
});

test('a context that is large enough is not suspected', async () => {
  const { ending, bodies } = await workWith([ollama(64_000, 5, [])], answering(4000));
  expect(ending).toEqual({ kind: 'finished' });
  expect(bodies).toHaveLength(6);
});

test('a server that refuses a long request gets fewer turns, until too few are left', async () => {
  const full = json(400, { error: { message: 'the request exceeds the available context size' } });
  const turn = stream(delta(asking, 'tool_calls'));
  const mended = await workWith([turn, turn, turn, turn, full, done], answering(1000));
  expect(mended.ending.kind).toBe('finished');
  expect(tokensIn(mended.bodies[5])).toBeLessThan(tokensIn(mended.bodies[3]));
  expect(JSON.stringify(mended.bodies[5])).toContain(TASK);
  const { ending } = await workWith([turn, turn, full], answering(1000));
  expect(ending).toEqual({ kind: 'rejected', message: expect.stringMatching(/available context size.*--ctx-size/s) });
});
