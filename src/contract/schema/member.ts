import { isSafeForToken } from '../hosts.js';
import { tokenEnv, webAddress } from './forge.js';
import { list, mapping, name, text } from './values.js';

export const member = mapping({
  name: name.describe("The member's name."),
  domain: text.optional().describe('What it looks after, in a few words.'),
  paths: list(text).default([]).describe('Globs or folders that it owns.'),
  agent: text.optional().describe('The agent that plays it.'),
  a2a: webAddress('https://agent.example.com')
    .optional()
    .describe('The address of an A2A agent that answers in its place. Only in `troupe.yaml`.'),
  token_env: tokenEnv('AGENT_TOKEN')
    .optional()
    .describe("The name of the environment variable that holds that agent's token. Only in `troupe.yaml`."),
}).superRefine(({ paths, agent, a2a, token_env: variable }, context) => {
  const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  if (a2a === undefined) {
    if (variable) refuse('token_env', 'is for a member with `a2a`\0Add that address, or remove this key.');
    return;
  }
  const onlyAsked = 'cannot go with `a2a`, since a remote agent can only be asked\0Remove one of the two.';
  if (paths.length > 0) refuse('paths', onlyAsked);
  if (agent !== undefined) refuse('agent', onlyAsked);
  if (variable && URL.canParse(a2a) && !isSafeForToken(new URL(a2a)))
    refuse('a2a', 'is plain http to another machine, which would expose the token\0Use https.');
});
