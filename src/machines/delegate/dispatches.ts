import { bullets } from '../../contract/manifest/markup.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import { normalisePath } from '../../contract/paths/normalise.js';
import { isTestFile } from '../../evidence/test-files.js';
import { type Dispatch, fannedOut, mayEdit, type Phase } from './move.js';
import type { Progress } from './progress.js';

export interface Rights {
  /** The agents that have a `description`. */
  specialists: readonly string[];
  protectedPaths: readonly string[];
}

const MOST_DISPATCHES = 200;

/** A round's dispatches, fanned out and with their paths normalised, or all that is wrong with them. */
export function checked(
  progress: Progress,
  written: readonly Dispatch[],
  phase: Phase,
  rights: Rights,
): Dispatch[] | { problem: string } {
  const all = written
    .flatMap((dispatch) => fannedOut(dispatch, phase))
    .map((dispatch) => aimed(progress, dispatch, phase));
  if (all.length > MOST_DISPATCHES) return { problem: `A round takes at most ${MOST_DISPATCHES} dispatches.` };
  const faults = all.flatMap((dispatch, index) =>
    [
      ...(all.findIndex(({ name }) => name === dispatch.name) < index ? ['Another dispatch has this name.'] : []),
      ...briefFaults(progress, dispatch, phase, rights),
      ...(mayEdit(phase) ? dispatch.files.flatMap((file) => pathFault(file, phase, rights) ?? []) : []),
    ].map((fault) => `${dispatch.name}: ${fault}`),
  );
  if (faults.length > 0) return { problem: bullets(faults.slice(0, 30)) };
  return all.map((dispatch) => ({ ...dispatch, files: dispatch.files.map(normalised) }));
}

/** A dispatch that has a gap's name, or comes in the phase of the only gap there, is for that gap. */
function aimed({ gaps }: Progress, dispatch: Dispatch, phase: Phase): Dispatch {
  const here = gaps.filter(({ work }) => work?.phase === phase);
  const meant = here.length === 1 ? here[0] : here.find(({ name }) => name === dispatch.name);
  return { ...dispatch, gap: dispatch.gap ?? meant?.name };
}

function briefFaults({ gaps }: Progress, dispatch: Dispatch, phase: Phase, { specialists }: Rights): string[] {
  const { agent, steps, files, gap: name } = dispatch;
  const gap = gaps.find((each) => each.name === name);
  const gistOf = ({ name: _name, gap: _gap, targets: _targets, ...gist }: Dispatch): string =>
    JSON.stringify(
      Object.entries(gist)
        .filter(([, value]) => value)
        .sort(),
    );
  return [
    agent !== undefined && !specialists.includes(agent) && `There is no specialist "${agent}". Leave \`agent\` out.`,
    phase === 'write' && !agent && !steps && 'A generic agent needs the exact edit, in `steps`.',
    phase === 'write' && files.length === 0 && 'Name in `files` what it may change.',
    name !== undefined && !gap && `No gap "${name}" is open.`,
    gap?.work?.phase === phase &&
      gistOf(gap.work.dispatch) === gistOf(dispatch) &&
      'This was tried. Give it the missing input, or another approach.',
  ].filter((fault) => typeof fault === 'string');
}

function pathFault(file: string, phase: Phase, { protectedPaths }: Rights): string | undefined {
  const normal = normalisePath(file);
  if ('problem' in normal) return `${file} is not one file in the repository.`;
  if (matchesAny(protectedPaths, normal.path)) return `${file} is protected.`;
  return phase === 'test' && !isTestFile(normal.path)
    ? `${file} is no test, and this phase edits only tests.`
    : undefined;
}

function normalised(file: string): string {
  const normal = normalisePath(file);
  return 'path' in normal ? normal.path : file;
}
