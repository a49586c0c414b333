import { expect, test } from 'vitest';
import type { Forge } from '../../../src/forge/forge.js';
import { marked } from '../../../src/forge/text/mark.js';
import { byWriters, hasPost, readTalk } from '../../../src/team/forge/talk.js';

function talkOf(...comments: [login: string, body: string][]) {
  const forge: Pick<Forge, 'canWrite' | 'comments'> = {
    canWrite: async (login) => ['writer', 'our-bot'].includes(login),
    comments: async () =>
      comments.map(([login, body], id) => ({ id: `${id}`, at: '', body, author: { login, isBot: /bot/.test(login) } })),
  };
  return readTalk(forge as Forge, { issue: 1 });
}

test("a stranger who takes a bot's name cannot pass for Troupe", async () => {
  for (const troupe of ['writer', 'our-bot', 'app[bot]']) {
    const talk = await talkOf(
      [troupe, marked('ask-plan', 'A plan')],
      ['evil-bot', marked('ask-other', 'Evil')],
      ['our-bot', '/approve'],
      ['writer', '/approve'],
    );
    expect(talk.said.map(({ id }) => id)).toEqual(['0', '3']);
    expect(byWriters(talk)).toMatchObject([{ follows: 'plan' }]);
  }
});

test('a question counts as posted only while it is the last', async () => {
  const keys = ['reply-1', 'ask-a', 'ask-b'];
  const talk = await talkOf(...keys.map((key): [string, string] => ['writer', marked(key, '')]));
  expect(keys.filter((key) => hasPost(talk, key))).toEqual(['reply-1', 'ask-b']);
});
