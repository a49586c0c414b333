import prettyMs from 'pretty-ms';
import { withDenials } from '../common/access.js';
import { clip, shortHash } from '../common/caps.js';
import { printableLine } from '../common/printable.js';
import type { Evidence } from './evidence.js';

const GIVEN = {
  copied: 'with copies of',
  siblings: 'beside',
  setup: 'with what `setup` made:',
  build: 'with what `build` made:',
};

/** One line, safe for a terminal. It carries no mark of passing or failing: that is `item.passed`. */
export function describeEvidence(item: Evidence): string {
  const found = item.kind === 'export' && item.found ? ` Found \`${item.found}\`.` : '';
  const seen = !item.passed && item.problem ? item.problem + found : whatWasSeen(item);
  return printableLine(withDenials(seen, 'sandbox' in item ? item.sandbox : undefined)).trim();
}

/** The reason for a failed attempt, or null if nothing failed. */
export function summariseFailure(evidence: readonly Evidence[]): string | null {
  const [first, ...rest] = evidence.filter(({ passed }) => !passed);
  if (!first) return null;
  const reason = clip(describeEvidence(first), 600);
  return rest.length > 0 ? `${reason} (and ${rest.length} more)` : reason;
}

function whatWasSeen(item: Evidence): string {
  switch (item.kind) {
    case 'file':
      return item.sha256 ? `${item.path} exists (sha256 ${shortHash(item.sha256)})` : `${item.path} is missing`;
    case 'export':
      return `${place(item.path, item.line)} ${item.passed ? 'exports' : 'does not export'} ${item.name}`;
    case 'command':
      return describeCommand(item);
    case 'boundary':
      if (!item.passed) return `refused paths: ${item.paths.join(', ')}`;
      return `the change${item.rewrittenBy ? `, as \`${clip(item.rewrittenBy)}\` rewrote it,` : ''} is inside its boundary`;
    case 'install':
      return [...item.commands.map((command) => `\`${clip(command)}\` passed in a clean room.`), ...item.instead].join(
        ' ',
      );
    case 'worker':
      return 'the worker ran in the sandbox';
    case 'secret':
      return `${place(item.path, item.line)} adds a secret (${item.rule})`;
    case 'manual':
      return `${item.who} ${item.passed ? 'approved' : 'rejected'} "${item.text}" at ${item.when}`;
    case 'review':
      return `the reviewer ${item.agent} ${item.passed ? 'approved' : 'rejected'} the change${item.findings[0] ? `: ${clip(item.findings[0].text)}` : ''}`;
    case 'result':
      return `returned ${clip(JSON.stringify(item.value) ?? 'nothing', 120)}`;
  }
}

function describeCommand(item: Extract<Evidence, { kind: 'command' }>): string {
  const ending = item.exitCode === null ? 'did not finish' : `exited with ${item.exitCode}`;
  const notes = [
    item.on === 'base' && 'on the base, where it must fail',
    item.flaky && (item.alone ? 'it failed beside another check, and passed alone' : 'flaky: it failed once'),
    item.knownFailures?.length && 'tests that failed on the base do not count',
    item.remembered && `remembered from ${item.remembered}`,
    item.clean && 'in a clean room',
    item.sandbox && 'in the sandbox',
    ...Object.entries(GIVEN).map(([kind, words]) => {
      const paths = item.given?.[kind as keyof typeof GIVEN];
      return paths?.length && `${words} ${paths.join(', ')}`;
    }),
  ].filter(Boolean);
  const line = `\`${clip(item.command)}\` ${ending} in ${prettyMs(item.durationMs)}`;
  return notes.length > 0 ? `${line} (${notes.join('; ')})` : line;
}

function place(path: string, line: number | null): string {
  return line === null ? path : `${path}:${line}`;
}
