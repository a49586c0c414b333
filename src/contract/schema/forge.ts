import { z } from 'zod';
import { duration, expected, mapping, oneOf, text, whole } from './values.js';

const FORGE_KINDS = ['github', 'gitea', 'forgejo'] as const;
export type ForgeKind = (typeof FORGE_KINDS)[number];

/** A key that was not written is absent, so this can be spread over DEFAULT_FORGE. */
export interface ForgeSettings {
  use?: ForgeKind;
  /** Where its pages are, with no slash at the end. */
  url?: string;
  /** As `owner/name`. */
  repository?: string;
  tokenEnv?: string;
  label?: string;
  merge?: 'never' | 'when-approved';
  pollMs?: number;
  rounds?: number;
}

export const DEFAULT_FORGE: Required<Pick<ForgeSettings, 'pollMs' | 'rounds' | 'merge'>> = {
  pollMs: 30_000,
  rounds: 5,
  merge: 'never',
};

// No fault of the next three shows the value, which may hold a token.
export const webAddress = (example: string): z.ZodType<string> =>
  text
    .superRefine((value, context) => {
      const address = /^https?:\/\//i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
      if (!address) context.addIssue(`is no web address\0Write it like \`${example}\`.`);
      else if (address.username || address.password || address.search || address.hash)
        context.addIssue(`holds more than an address\0Write it like \`${example}\`, with no login or query.`);
    })
    .transform((value) => value.replace(/\/+$/, ''));

const repository = text
  .superRefine((value, context) => {
    if (/^\w[\w.-]*\/(?!\.+$)[\w.-]+$/.test(value)) return;
    context.addIssue(
      /:|\/.+\/./.test(value)
        ? 'is an address, not a name\0Write it like `owner/name`. The address of the forge goes in `url`.'
        : 'is no name of a repository\0Write it like `owner/name`.',
    );
  })
  .transform((value) => value.replace(/\.git$/, ''));

/** GitHub's tokens, and many of Gitea's, would pass for names. */
const TOKEN = /^(gh[a-z]_[a-z\d]{20}|github_pat_\w{20}|[a-f\d]{32,}$)/i;

export const tokenEnv = (example: string): z.ZodType<string> =>
  text.refine(
    (value) => /^[a-z_]\w*$/i.test(value) && !TOKEN.test(value),
    `is no variable name\0Write the name alone, such as \`${example}\`, and keep the token in that variable.`,
  );

const merge = z.preprocess(
  (value) => (typeof value === 'string' ? value.trim().toLowerCase() : value),
  z.enum(
    ['never', 'when-approved'],
    expected('a known value', 'Write `when-approved`, to merge what is approved and green, or `never`.'),
  ),
);

export const forge = mapping(
  {
    use: oneOf(FORGE_KINDS).optional().describe('Which kind of forge. By default, read from the git remote.'),
    url: webAddress('https://git.example.com').optional().describe('Its address, such as `https://git.example.com`.'),
    repository: repository.optional().describe('As `owner/name`.'),
    token_env: tokenEnv('FORGE_TOKEN')
      .optional()
      .describe('The name of the environment variable that holds the token.'),
    label: text.optional().describe('`troupe host` takes each open issue that has this label.'),
    merge: merge.optional().describe('Whether Troupe merges an approved, green pull request. Default `never`.'),
    poll: duration.optional().describe('How often the forge is asked for news. Default `30s`.'),
    rounds: whole(1, 100).optional().describe('Rounds of work on a pull request before a person is asked. Default 5.'),
  },
  'use',
).transform(
  ({ token_env: tokenEnv, poll: pollMs, ...rest }): ForgeSettings => ({
    ...rest,
    ...(tokenEnv && { tokenEnv }),
    ...(pollMs && { pollMs }),
  }),
);
