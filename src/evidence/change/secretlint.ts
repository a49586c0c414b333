/** Rules that judge a token's surroundings, or whose tokens have a stricter pattern of our own. */
const LEFT_OUT = /-(aws|basicauth|database-connection-string|filter-comments|gcp|privatekey|slack)$/;

/** The rule of each word that secretlint takes for a token. One call for all, since its profiler never forgets one. */
export async function lintWords(words: readonly string[]): Promise<Map<string, string>> {
  if (words.length === 0) return new Map();
  const [{ lintSource }, { rules }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  const used = rules.filter(({ meta }) => !LEFT_OUT.test(meta.id)).map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { filePath: 'words.txt', content: words.join('\n'), contentType: 'text' },
    options: { config: { rules: used } },
  });
  return new Map(messages.map(({ loc, ruleId }) => [words[loc.start.line - 1] ?? '', ruleId.replace(/.*-rule-/, '')]));
}
