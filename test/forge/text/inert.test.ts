import fc from 'fast-check';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { inert, inertLine, inertTitle } from '../../../src/forge/text/inert.js';
import { marked, markOf } from '../../../src/forge/text/mark.js';
import { unruly } from './samples.js';

const SAMPLES = unruly({ user: 'ann', issue: 3, repository: 'acme/app', url: 'https://example.invalid/acme/app' });
const TEXT = /^(root|paragraph|text|strong|list|listItem|blockquote|code|inlineCode|break)$/;

function expectInert(written: string): void {
  const root = fromMarkdown(`${written}\n\n## After`);
  expect(root.children.pop()).toMatchObject({ type: 'heading', children: [{ value: 'After' }] });
  const nodes: Nodes[] = [root];
  for (const node of nodes) if ('children' in node) nodes.push(...node.children);
  expect(nodes.filter(({ type }) => !TEXT.test(type))).toEqual([]);
  const prose = nodes.flatMap((node) => (node.type === 'text' ? node.value : [])).join('\n');
  expect(prose).not.toMatch(/(?<![a-z\d])@\w|[#!]\d|GH-\d|issues\/\d|https:\/\/|\[\[/i);
  expect(written).not.toMatch(/^\s*\/[a-z]+(\s|$)|fixes #\d|<!-- troupe|^`+(suggestion|mermaid)/im);
}

test.each(SAMPLES)('%j stays text', (text) => {
  expectInert(inert(text));
  expectInert(inertLine(text));
});

test('so does any mix of such pieces', () => {
  const piece = fc.constantFrom(
    ...new Set(SAMPLES.flatMap((text) => text.split(/(\s|`+|\*\*)/))),
    '\n',
    '`',
    ' ',
    '- ',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => expectInert(inert(pieces.join('')))),
    { seed: 1, numRuns: 500 },
  );
});

test('ordinary writing is left as it is, and code can be copied', () => {
  const text = [
    'I renamed `parse_all()` in **two places**, as bob@example.com asked:',
    '',
    '1. `npm i @types/node`',
    '   - a_b, and ``a`b``',
    '',
    '```ts',
    '@Injectable() // color: #333 <b>',
    '/usr/bin/env',
    '```',
  ].join('\n');
  expect(inert(text)).toBe(text.replace('``a`b``', '`` a`b ``'));
  expect(inert('See https://example.invalid/a_b?c=1&d.')).toBe('See `https://example.invalid/a_b?c=1&d`.');
});

test('a title closes and mentions nothing, skips no CI, and reads the same', () => {
  const text = 'Fix `#3` for @ann [skip ci], closes https://example.invalid/a/b/issues/4';
  expect(inertTitle(text)).not.toMatch(/#3|@ann|\[skip|issues\/4/);
  expect(inertTitle(text).replaceAll('\u200b', '')).toBe(text);
});

test('long input takes no long time', () => {
  const started = performance.now();
  for (const piece of ['`', '` ``', 'fix', '**a ', 'a://', ' ', '> ', '\n', '```\n']) inert(`${piece.repeat(15_000)}x`);
  expect(performance.now() - started).toBeLessThan(10_000);
});

test('a post is known by its mark, and a reply that quotes it is not', () => {
  const key = 'run 1 --> fixes #3\n@ann';
  const post = marked(key, 'Hello');
  expect([markOf(post), markOf(post.replaceAll('\n', '\r\n')), markOf(marked('k', '').trim())]).toEqual([
    key,
    key,
    'k',
  ]);
  expect(fromMarkdown(post).children.map(({ type }) => type)).toEqual(['html', 'paragraph']);
  const others = [`${post.replace(/^/gm, '> ')}\n\n/approve`, `Look:\n${post}`, inert(post), '<!-- troupe:%zz -->'];
  expect(others.map(markOf)).toEqual(others.map(() => undefined));
});

test('a long run of spaces takes no long time', () => {
  const start = process.cpuUsage();
  expect(inert(`a${' '.repeat(65_000)}b`)).toHaveLength(65_002);
  expect(process.cpuUsage(start).user).toBeLessThan(2e6);
});
