// How Troupe knows its own posts, which may be made with a person's token.

// It counts only as a post's very start, where no quotation of one has it.
const MARK = /^<!-- troupe:([\w%.!~*'()-]*) -->(?:\r?\n|$)/;

export function marked(key: string, body: string): string {
  return `<!-- troupe:${encodeURIComponent(key)} -->\n${body}`;
}

/** The key that a post was marked with. Anybody can type a mark, so it proves nothing without the author. */
export function markOf(body: string): string | undefined {
  const key = MARK.exec(body)?.[1];
  try {
    return key && decodeURIComponent(key);
  } catch {
    return undefined;
  }
}
