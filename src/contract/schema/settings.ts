import { z } from 'zod';
import { limits } from '../../common/limits.js';
import { listed } from '../../common/listed.js';
import { agentKinds, keysNeededBy, programNames } from '../agent-kinds.js';
import { FEWEST_BARE_TOKENS, tokensOrDollars } from '../amounts.js';
import type { AgentSettings } from '../model.js';
import { projectCheck } from './checks.js';
import { forge } from './forge.js';
import { member } from './member.js';
import { sandbox } from './sandbox.js';
import { duration, expected, flag, list, mapping, oneOf, text, tokens, usd, verbatim, whole } from './values.js';

const words = z.array(verbatim, expected('a list', 'Write one item for each word, such as `[node, agent.js]`.'));

/** `false` turns the key off. Unlike a union, this keeps the advice of `on` for any other value. */
function orFalse<T>(on: z.ZodType<T>): z.ZodType<T | false> {
  return z
    .unknown()
    .transform((input, context): T | false => {
      if (input === false) return false;
      if (typeof input === 'string' && /^(off|no|none|never|disabled|false)$/i.test(input.trim())) {
        context.addIssue(expected('`false`', 'Write `false`, with no quotes, to turn it off.').error({ input }));
        return z.NEVER;
      }
      const read = input === true ? undefined : on.safeParse(input);
      if (read?.success) return read.data;
      context.addIssue(
        read?.error.issues[0]?.message ?? 'is true, which says too little\0Give it a value, or `false`.',
      );
      return z.NEVER;
    })
    .meta({ type: ['string', 'boolean'] });
}

const writtenAgent = mapping({
  use: oneOf(agentKinds).describe('Which program or protocol.'),
  model: text.optional().describe('The model to ask for.'),
  command: words.min(1, 'is empty\0Name the program.').optional().describe('The program and its first arguments.'),
  args: words.default([]).describe('Further arguments.'),
  env: z
    .record(z.string(), verbatim, expected('a mapping', 'Write `NAME: value` lines.'))
    .default({})
    .describe('Further environment variables.'),
  base_url: text.optional().describe('The endpoint of an `openai-compatible` agent.'),
  api_key_env: text.optional().describe('The name of the environment variable that holds the key.'),
  fallback: list(text).optional().describe('The agents that take over, in this order, at its limit or outage.'),
  stall_timeout: orFalse(duration)
    .optional()
    .describe('How long it may show no sign of life before it is stopped and goes on, or `false`.'),
  channel: oneOf(['cheap', 'multimodal']).optional().describe('Which items of `troupe map` it takes.'),
  description: text.optional().describe('What it is a specialist in.'),
});

const agent = writtenAgent.transform((written, context): AgentSettings => {
  for (const key of keysNeededBy(written.use).filter((key) => written[key] === undefined)) {
    context.addIssue(`has no \`${key}\`\0Add it: \`use: ${written.use}\` needs one.`);
  }
  const { base_url: baseUrl, api_key_env: apiKeyEnv, stall_timeout: stallTimeoutMs, ...rest } = written;
  // The value is not shown: it may be the key itself.
  if (apiKeyEnv && !/^[a-z_]\w*$/i.test(apiKeyEnv)) {
    context.addIssue(
      'has an `api_key_env` that is no variable name\0Write the name alone, such as `DEEPSEEK_API_KEY`.',
    );
  }
  return {
    ...rest,
    ...(baseUrl && { baseUrl }),
    ...(apiKeyEnv && { apiKeyEnv }),
    ...(stallTimeoutMs !== undefined && { stallTimeoutMs }),
  };
});

const amounts = mapping({
  tokens: tokens.optional().describe('Such as `2m`.'),
  usd: usd.optional().describe('In US dollars.'),
}).refine(({ tokens, usd }) => (tokens ?? usd) !== undefined, 'is empty\0Give `tokens` or `usd`, or remove it.');

const perDay = z
  .preprocess((input, context) => {
    if (typeof input !== 'string' && typeof input !== 'number') return input;
    const budget = tokensOrDollars(String(input));
    if (!budget)
      context.addIssue(expected('a budget', 'Give tokens, such as `2m`, or money, such as `20usd`.').error({ input }));
    else if (Number(input) < FEWEST_BARE_TOKENS)
      context.addIssue(`is ${input}, which may mean dollars or tokens\0Write \`${input}usd\`, or \`${input} tokens\`.`);
    return budget;
  }, amounts)
  .meta({ type: ['object', 'string', 'number'] });

const notifier = text.refine(
  (command) => !/^https?:\/\/\S*$/i.test(command),
  'is an address, not a command\0Write a command that posts to it. docs/unattended.md has one for a chat webhook.',
);

export const settingsShape = {
  $schema: text.optional().describe('Where an editor finds this schema.'),
  members: list(member).optional().describe('Lasting owners, each of one domain.'),
  agents: z
    .record(
      z.string(),
      agent,
      expected('a mapping', 'Write each agent under its name, such as `coder: { use: codex }`.'),
    )
    .optional()
    .describe(`Agents by name. ${listed(programNames.map((each) => `\`${each}\``))} need no entry.`),
  default_agent: text.optional().describe('The agent for tasks and members that name none.'),
  verification: list(projectCheck).optional().describe("The project's checks, which every merged change must pass."),
  shared_paths: list(text)
    .optional()
    .describe(
      'Files that any task may change and none locks. By default, lockfiles and the dependency lists of `package.json`.',
    ),
  protected_paths: list(text).optional().describe('Globs that no task may change.'),
  review: z
    .union([flag, z.string()], expected("true, false or an agent's name", 'Write one of those.'))
    .optional()
    .describe("`true`, `false` or an agent's name. By default, what agents wrote is reviewed."),
  start_early: flag
    .optional()
    .describe(
      "Whether an agent's task starts once its dependencies are verified, before they land. On for a planned goal.",
    ),
  workspace: mapping({
    copy: list(text)
      .optional()
      .describe('Ignored files that workers need, such as `.env`, or a folder beside the repository.'),
    setup: text.optional().describe('A command run when a worktree is made or a lockfile changes.'),
    build: text.optional().describe('A command run before checks.'),
  })
    .optional()
    .describe('How a worktree is prepared.'),
  sandbox: sandbox
    .optional()
    .describe('`true` runs workers, checks and installs in a sandbox. A mapping does so too, and allows more.'),
  concurrency: whole(1, limits.tasks).optional().describe('Workers at once. Default 8.'),
  team_concurrency: whole(1, limits.tasks)
    .optional()
    .describe('Workers at once, over all runs. Only in `troupe.yaml`.'),
  budget: mapping({
    per_day: perDay.optional().describe('What the whole team may spend in a day, by UTC. Only in `troupe.yaml`.'),
    tokens: tokens.optional().describe('Such as `500k`.'),
    usd: usd.optional().describe('In US dollars.'),
    reserve: tokens.optional().describe('Tokens set aside before each launch. Default 50000.'),
  })
    .optional()
    .describe('What a run may spend.'),
  notify: orFalse(notifier)
    .optional()
    .describe('A command that gets a JSON object on standard input when something waits for you, or a run ends.'),
  forge: forge.optional().describe('Where issues and pull requests are. Only in `troupe.yaml`.'),
  max_tasks: whole(1, limits.tasks).optional().describe('Lifts the limit of 12 tasks under one dispatcher.'),
  mission_timeout: duration.optional().describe('When the leader records what is still missing. Default `30m`.'),
  thread_cap: whole(1, 1000)
    .optional()
    .describe('Replies between agents before a thread goes to the leader. Default 8.'),
};

export const writtenSettings = mapping(settingsShape);
export type WrittenSettings = z.output<typeof writtenSettings>;
