// The kinds of agent that a contract may name. Each has the file of its name in `src/agents/adapters`.

interface Program {
  package: string;
  /** The version that the tests drive. */
  tried: string;
  login: string;
}

/** These work by name, with no entry under `agents`. They are in the order of preference, and a new one goes last. */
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
} as const satisfies Record<string, Program>;

/** These work only through an entry under `agents`, which must have these keys. */
const protocols = {
  acp: ['command'],
  'openai-compatible': ['base_url', 'model'],
  command: ['command'],
} as const;

export type ProgramName = keyof typeof programs;
export type AgentKind = ProgramName | keyof typeof protocols;

export const programNames = Object.keys(programs) as ProgramName[];
export const agentKinds = Object.keys({ ...programs, ...protocols }) as [AgentKind, ...AgentKind[]];

export function isProgramName(name: string): name is ProgramName {
  return Object.hasOwn(programs, name);
}

export function keysNeededBy(kind: AgentKind): readonly (typeof protocols)[keyof typeof protocols][number][] {
  return isProgramName(kind) ? [] : protocols[kind];
}
