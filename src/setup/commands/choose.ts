// Which of the candidates become checks. A red check costs far more than a missing one, so a doubt makes a comment.
import { shellWord } from '../../common/shell-word.js';
import { isIn } from '../../workspace/ecosystems/ecosystem.js';
import type { Candidate } from './candidates.js';
import { allSteps, type Flaw, flawOf, isSameTool, type Purpose, type Step, type Use, usesOf } from './model.js';

export interface Check {
  purpose: Purpose;
  /** To be run at the top of the repository. */
  command: string;
  /** Where it was found. */
  source: string;
  /** Why it may not pass. */
  doubt?: string;
  /** If not, it is written as a comment. */
  enabled: boolean;
}

export interface Found {
  step: Step;
  candidate: Candidate;
  /** The steps that run before it, in CI or in the script that it was taken from. */
  after: Step[];
}

/** Collects checks, such that no tool runs twice. */
export class Choice {
  readonly taken: (Found & { doubt?: string })[] = [];
  private readonly doubted: (Found & { flaw: Flaw })[] = [];

  /** `doubtOf` judges a command that has no flaw of its own, by the tools that it runs. */
  constructor(private readonly doubtOf: (uses: Use[]) => Flaw | undefined) {}

  /** Takes the candidate whole, or else those of its steps that are sound and that `isWanted` asks for. */
  consider(
    candidate: Candidate,
    isWanted: (use: Use) => boolean,
    step = candidate.step,
    after = candidate.after,
  ): void {
    const uses = usesOf(step);
    const fresh = uses.filter((use) => !this.covers(use));
    if (!fresh.some(isWanted) || candidate.flaw?.kind === 'harm') return;
    // The compiler in a build is no check of its own.
    if (/^(build|compile|prepare|prepack)/.test(step.task ?? '') && !uses.some(({ purpose }) => purpose === 'test'))
      return;
    const own = flawOf(step);
    const flaw = own?.kind === 'harm' || own?.kind === 'detour' ? own : (own ?? candidate.flaw ?? this.doubtOf(uses));
    if (step.command && fresh.length === uses.length) {
      if (!flaw) {
        this.taken.push({ step, candidate, after });
        return;
      }
      if (flaw.kind !== 'harm' && flaw.kind !== 'detour') this.doubted.push({ step, candidate, after, flaw });
    }
    const steps = step.plain ? [step.plain] : step.steps;
    for (const [index, each] of steps.entries())
      this.consider(candidate, isWanted, each, [...after, ...steps.slice(0, index)]);
  }

  hasTests(isTested: (use: Use) => boolean): boolean {
    return this.uses.some((use) => use.purpose === 'test' && isTested(use));
  }

  /** Puts a doubted test command in force, for want of a better, unless it has a worse flaw. The plainest is preferred. */
  insist(): void {
    const origins = ['convention', 'task', 'ci'];
    const isScript = ({ step }: Found): boolean =>
      step.task === 'test' && usesOf(step).some(({ part }) => part?.kind === 'node');
    const rank = (found: Found): number =>
      found.candidate.origin === 'task' && isScript(found) ? -1 : origins.indexOf(found.candidate.origin);
    const [best] = this.doubted
      .filter(({ step }) => usesOf(step).some(({ purpose }) => purpose === 'test'))
      .filter(({ step }) => !allSteps(step).some(({ flaw }) => flaw?.kind === 'missing' || flaw?.kind === 'unfit'))
      .sort((a, b) => rank(a) - rank(b));
    if (best) this.taken.push({ ...best, doubt: best.flaw.reason });
  }

  /** Those in force, then one comment for each tool that none of them runs, and for a fuller way to run the tests. */
  checks(): Check[] {
    const checks = this.taken.map((found) => checkOf(found, true, found.doubt));
    const told: Use[] = [];
    for (const found of this.doubted) {
      const uses = usesOf(found.step);
      const isNews = (use: Use): boolean =>
        !this.covers(use) || (use.purpose === 'test' && !use.isNarrow && found.candidate.origin === 'task');
      const news = uses.filter((use) => isNews(use) && !told.some((other) => isSame(use, other)));
      const check = checkOf(found, false, found.flaw.reason);
      // One of its own steps says it more closely.
      const isTooWide =
        uses.some((use) => use.purpose !== 'test' && this.covers(use)) &&
        !news.some(({ purpose }) => purpose === 'test');
      if (news.length === 0 || isTooWide || checks.some(({ command }) => command === check.command)) continue;
      told.push(...uses);
      checks.push(check);
    }
    return checks;
  }

  private get uses(): Use[] {
    return this.taken.flatMap(({ step }) => usesOf(step));
  }

  covers(use: Use): boolean {
    return this.uses.some((other) => isSame(use, other));
  }
}

export function atTop(dir: string, command: string): string {
  return dir === '.' ? command : `cd ${shellWord(dir.startsWith('-') ? `./${dir}` : dir)} && ${command}`;
}

/** A tool that is given no files judges all in its folder. */
function isSame(a: Use, b: Use): boolean {
  const [ours, theirs] = [a, b].map(({ scope, dir }) => (scope.length > 0 ? scope : [dir]));
  return isSameTool(a, b) && Boolean(ours?.some((x) => theirs?.some((y) => isIn(x, y) || isIn(y, x))));
}

function checkOf({ step, candidate }: Found, enabled: boolean, doubt: string | undefined): Check {
  const purposes = usesOf(step).map(({ purpose }) => purpose);
  const purpose = (['test', 'lint'] as const).find((each) => purposes.includes(each)) ?? 'types';
  const variables = purpose === 'test' ? candidate.variables : [];
  const source =
    candidate.origin === 'convention' ? `The usual command for ${candidate.step.file}` : `From ${step.file}`;
  return { purpose, command: atTop(step.dir, [...variables, step.command].join(' ')), source, doubt, enabled };
}
