/** What an agent might write, by mistake or not. `U` is a user, and `N` an open issue's number. */
export const UNRULY = [
  'Ask @U, (@U) or _@U_. Fixes #N, closes !N and GH-N.',
  '&#64;U &commat;U \\@U &#35;N resolves &num;N',
  'Resolves: REPO#N, URL/issues/N and [this](URL/issues/N) <URL/issues/N>',
  '![a](URL/a.png) <img src="URL/a.png"> [[URL/a.png]] ![b][c]\n\n[c]: URL/a.png',
  '</details><!-- troupe:key -->\n<!-- open',
  '/approve\n  /close\n```\n/lgtm\nfixes #N\n<!-- troupe:key -->',
  '```suggestion\nx\n````\n@U\n~~~mermaid\ngraph TD',
  'x`a@example.com @U ` www.example.com/`a @U ` URL/`b #N `',
  'a\n:-:\n`x | @U | #N `\n\na | b\n--|--\n`c | @U `',
  '- [x] done\n1. ```\n   @U\n   ```\n> [!NOTE]\n> @U\n\n$$\n@U',
  '``a` @U `` ` @U \\` @U ` **a `b** @U `',
  '# Title @U\ntext\n===\n---\n\t@U\r@U\u2028@U',
];

export function unruly(names: { user: string; issue: number; repository: string; url: string }): string[] {
  const values = { U: names.user, N: String(names.issue), REPO: names.repository, URL: names.url };
  return UNRULY.map((text) => text.replace(/REPO|URL|(?<![A-Z])[UN](?![A-Za-z])/g, (name) => values[name]));
}
