// The text of a first troupe.yaml.
import { stringify } from 'yaml';
import { listed } from '../common/listed.js';
import { printableLine } from '../common/printable.js';
import { programNames } from '../contract/agent-kinds.js';
import type { MemberSettings } from '../contract/model.js';
import type { Check } from './commands/choose.js';
import type { HookCheck } from './hook-checks.js';

export interface Proposal {
  checks: Check[];
  build: string | undefined;
  hooks: HookCheck[];
  members: MemberSettings[];
  agents: string[];
  /** Whether one starts here. */
  sandbox: boolean;
}

export function settingsText({ checks, build, hooks, members, agents, sandbox }: Proposal): string {
  const entries = [...checks.map((check) => ({ ...check, note: noteOn(check) })), ...hooks];
  const lines = entries.flatMap(({ note, command, enabled }) => [
    `# ${printableLine(note)}`,
    yaml([{ test_passes: command }]).replace(/^/gm, enabled ? '' : '# '),
  ]);
  const heading = entries.some(({ enabled }) => enabled)
    ? 'verification:'
    : '# verification:\n#   - test_passes: make test';
  return [
    '# Every change must pass these checks before it is accepted.',
    `${[heading, ...lines.map((text) => text.replace(/^/gm, '  '))].join('\n')}\n`,
    ...(build ? ['# The checks need this first.', `${yaml({ workspace: { build } })}\n`] : []),
    '# Lasting owners. Each gets the work in its paths, and keeps what it learns there.',
    members.length > 0
      ? `${yaml({ members })}\n`
      : '# members:\n#   - { name: api, domain: the HTTP API, paths: [src/api] }\n',
    `# The default is the first of ${listed(programNames)} that is installed.`,
    `# default_agent: ${agents[0] ?? 'claude'}\n`,
    '# Keeps workers, checks and installs from your keys, your other files and the network.',
    sandbox ? 'sandbox: true\n' : '# It cannot start here yet: `troupe doctor` says why.\n# sandbox: true\n',
    '# What one run may spend.',
    '# budget: { tokens: 2m, usd: 10 }\n',
  ].join('\n');
}

export function noteOn({ source, doubt, enabled }: Check): string {
  if (!doubt) return `${source}.`;
  return `${source}. ${enabled ? 'It may fail' : 'Left off'}: ${doubt}.`;
}

function yaml(value: unknown): string {
  return stringify(value, { lineWidth: 0 }).trimEnd();
}
