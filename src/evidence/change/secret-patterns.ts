// Secretlint passes over Anthropic's OAuth tokens, AWS key ids and Google API keys, takes `xoxb-your-token` for a
// Slack token, and needs a file whole. So the commonest secrets are matched here, and it is asked about the rest.
const PATTERNS: Record<string, RegExp> = {
  'private-key':
    /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!-)){0,200}?[A-Za-z\d+/]{40}[^-]{0,3000}/g,
  anthropic: /\bsk-ant-[a-z]{2,8}\d\d-[\w-]{32,200}/g,
  openai: /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40,250}|[A-Za-z\d]{48}\b)/g,
  github: /\b(?:gh[pousr]_[A-Za-z\d]{36,250}|github_pat_\w{60,250})/g,
  aws: /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  'aws-secret': /secret_?access_?key["']?\s{0,9}(?::|=>|=)\s{0,9}["']?([A-Za-z\d+/]{40})(?![A-Za-z\d+/])/gi,
  slack:
    /\b(?:xox[abeprs]-\d{1,15}-|xapp-\d-)[A-Za-z\d-]{20,200}|hooks\.slack\.com\/services\/T\w{6,15}\/B\w{6,15}\/(\w{20,40})/g,
  npm: /\bnpm_[A-Za-z\d]{36}\b/g,
  google: /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28})(?![\w-])|\bya29\.[\w-]{60,250}/g,
  stripe: /\b[rs]k_live_[A-Za-z\d]{24,200}/g,
};

export interface Match {
  rule: string;
  index: number;
  /** The same for one secret, however it is quoted or wrapped. */
  value: string;
}

export function* matchSecrets(text: string): Generator<Match> {
  for (const [rule, pattern] of Object.entries(PATTERNS)) {
    for (const match of text.matchAll(pattern)) {
      const value = match[1] ?? match[0];
      if (rule === 'private-key') yield { rule, index: match.index, value: value.replace(/\\[nr]|[^A-Za-z\d]/g, '') };
      else if (!isPlaceholder(value)) yield { rule, index: match.index, value };
    }
  }
}

/** For a text from outside, whose secrets this process does not know. */
export function hideSecrets(text: string): string {
  return Object.entries(PATTERNS).reduce(
    (rest, [rule, pattern]) =>
      rest.replace(pattern, (match) => (rule !== 'private-key' && isPlaceholder(match) ? match : '[hidden]')),
    text,
  );
}

/** As in documentation: `ghp_xxxxxxxx…`, or the key that AWS prints in its own. */
export function isPlaceholder(token: string): boolean {
  return /EXAMPLE|[xX0]{12}|your[-_]/.test(token);
}
