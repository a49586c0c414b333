import type { namedAgents } from '../../contract/model.js';

/** The agents that work by name, in the order of preference. `tried` is the version that the tests drive. */
export const programs = {
  claude: {
    package: '@anthropic-ai/claude-code',
    tried: '2.1.358',
    login: 'Run `claude auth login`, or set ANTHROPIC_API_KEY.',
  },
  codex: { package: '@openai/codex', tried: '0.177.3', login: 'Run `codex login`, or set CODEX_API_KEY.' },
  gemini: {
    package: '@google/gemini-cli',
    tried: '0.72.0',
    login: 'Run `gemini` once to sign in, or set GEMINI_API_KEY.',
  },
  opencode: { package: 'opencode-ai', tried: '1.19.5', login: 'Run `opencode auth login`.' },
} as const satisfies Record<(typeof namedAgents)[number], { package: string; tried: string; login: string }>;

export type ProgramName = keyof typeof programs;

export const programNames = Object.keys(programs) as ProgramName[];

export function isProgramName(name: string): name is ProgramName {
  return Object.hasOwn(programs, name);
}
