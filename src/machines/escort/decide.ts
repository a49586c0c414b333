// What an escort does next, from what it last saw. It does one thing, and then looks again.
import { nameSome } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { digest } from '../../common/slug.js';
import { afterHearing, afterRuling, type Escort, isOwed } from './context.js';
import type { Act, Branch, Question, Round, Sight, Word } from './protocol.js';
import { isPassing } from './standing.js';

/** A commit with no status after this many polls is taken to have no CI. */
const POLLS_FOR_CI_TO_BEGIN = 20;
/** The rest wait for the next round. */
const MOST_WORDS_A_ROUND = 30;
/** A question is put again when another has come after it. This bounds that, should Troupe not know its own posts. */
const MOST_TIMES_ASKED = 5;

export function nextAct(escort: Escort): Act | undefined {
  const { sight } = escort;
  if (!sight) return undefined;
  const end = endOf(escort, sight);
  if (end) return end;
  if (!sight.run) return toBegin(escort, sight);
  if (sight.run.status !== 'accepted') return toMend(escort, sight) ?? forMatters(escort, sight);
  return forResult(escort, sight, sight.run.head ?? '');
}

function endOf({ ending, pull, isReopened }: Escort, { issue, run, words }: Sight): Act | undefined {
  const end = (reason: string, hasResult?: true): Act => ({ type: 'end', reason, hasResult });
  if (ending) return end(ending);
  if (pull && pull.state !== 'open') return end(`The pull request was ${pull.state}.`);
  if (issue?.isWanted === false && !(isReopened && run)) return end('The issue was closed, or lost its label.');
  if (words.some(({ verb }) => verb === 'cancel')) return end('It was cancelled by a comment.');
  if (pull) return undefined;
  if (run?.status === 'cancelled') return end('The run was cancelled.', true);
  return run?.status === 'accepted' && !run.head ? end('The run changed no files.', true) : undefined;
}

function toBegin(escort: Escort, { issue }: Sight): Act | undefined {
  const question = questionOf(escort);
  if (question) return toAsk(escort, question.key, question, issue?.text);
  return issue && { type: 'start', text: issue.text };
}

function toTakeIn({ name, tip }: Branch, since?: string, base?: Branch): Act {
  return { type: 'takeIn', branch: name, commit: tip, since, base: base?.tip };
}

/** A merge that failed its checks may be mended by the next push to either branch. */
function toMend(escort: Escort, { run, branch, base, rules }: Sight): Act | undefined {
  const { round, merged, tip } = escort;
  if (run?.status !== 'failed' || round || !rules.isServed) return undefined;
  if (branch && isOwed(escort, branch) && merged[branch.name] !== branch.tip)
    return toTakeIn(branch, tip?.commit, base);
  return base && !base.isTakenIn && merged[base.name] !== base.tip ? toTakeIn(base) : undefined;
}

/** One question is put at a time, so that a comment can only be an answer to that one. */
function forMatters(escort: Escort, { run, rules, words }: Sight): Act | undefined {
  const { brief, posted } = escort;
  const matters = run?.matters ?? [];
  const [first] = [...posted.toReversed().flatMap((key) => matters.filter((each) => each.key === key)), ...matters];
  if (!first) return undefined;
  const { key, isPlan } = first;
  const word = words.find(({ follows }) => follows === key);
  if (word) return { type: 'obey', key, word: word.id };
  return isPlan && brief?.labelling && rules.yes ? { type: 'obey', key } : toAsk(escort, key);
}

function forResult(escort: Escort, sight: Sight, head: string): Act | undefined {
  const { tip, published, round } = escort;
  const { branch, base, rules } = sight;
  if (branch && isOwed(escort, branch)) return toTakeIn(branch, tip?.commit, base);
  const isHeldBack = ciQuestion(escort, sight) !== undefined;
  if (!isHeldBack && (published !== head || branch?.tip !== head)) return { type: 'publish', head, onto: branch?.tip };
  if (round) return { type: 'reply', round };
  const due = roundDue(escort, sight);
  if (due && !isAtCeiling(escort, sight) && (rules.isServed || due.takeBack)) return { type: 'rework', round: due };
  const question = questionOf(escort);
  const ask = question && toAsk(escort, question.key, question, head);
  if (ask || isHeldBack || !rules.isServed) return ask;
  if (base && !base.isTakenIn) return toTakeIn(base);
  return msUntilMerge(escort) === 0 ? { type: 'merge', head } : toRemind(escort, sight, head);
}

/** The forge may still show the old approval, and its writer would wait for the merge in vain. */
function toRemind({ posted }: Escort, { rules, staleApproval, ci }: Sight, head: string): Act | undefined {
  const key = `stale-${staleApproval}`;
  return rules.mayMerge && staleApproval && ci !== 'red' && !posted.includes(key)
    ? { type: 'remind', key, head }
    : undefined;
}

/** What was typed at a terminal is asked there, until there is a pull request. */
function speaksOnForge({ brief, pull }: Escort): boolean {
  return brief?.labelling !== undefined || pull !== undefined;
}

function toAsk(escort: Escort, key: string, own?: Question, about?: string): Act | undefined {
  const times = escort.posted.filter((each) => each === key).length;
  const isBuried = (escort.sight?.asked ?? key) !== key;
  const isDue = times === 0 || (isBuried && times < MOST_TIMES_ASKED);
  return speaksOnForge(escort) && isDue ? { type: 'ask', key, own, about } : undefined;
}

/** What the escort itself needs a person for. */
export function questionOf(escort: Escort): Question | undefined {
  const { sight, posted, allowed, rounds, excused } = escort;
  if (sight?.issue && !sight.run) {
    // A question stands until it is answered, or an edit could put another text above an approval that is on its way.
    const open = posted.find((key) => key === sight.asked && !allowed.includes(key));
    const key = open ?? keyOf(escort, 'edited', sight.issue.text);
    const reason = 'The issue may have been edited since its label was put on, by someone without write access.';
    return sight.issue.isVouched || allowed.includes(key) ? undefined : { kind: 'edited', key, reason };
  }
  if (sight?.run?.status !== 'accepted') return undefined;
  if (!isAtCeiling(escort, sight) || !roundDue(escort, sight)) return ciQuestion(escort, sight);
  const reason = `Its owners have had ${counted(rounds - excused, 'round')} of comments and red CI, and there is more.`;
  return { kind: 'rounds', key: keyOf(escort, 'rounds', rounds), reason };
}

function ciQuestion(escort: Escort, { ciFiles }: Sight): Question | undefined {
  if (!ciFiles || !escort.hasForgeWork) return undefined;
  const key = keyOf(escort, 'ci-files', ciFiles.key);
  const reason = `It changes ${nameSome(ciFiles.paths)}. Once pushed, that runs with the repository's secrets.`;
  return escort.allowed.includes(key) ? undefined : { kind: 'ci-files', key, reason };
}

/** What comes back after a refusal is asked anew. */
function keyOf({ run, refusals }: Escort, kind: Question['kind'], about: string | number): string {
  return digest([run, refusals, kind, about].join(' '));
}

function roundDue(
  { run, rounds, mended, takeBack, pull }: Escort,
  { words, ci, branch, run: work }: Sight,
): Round | undefined {
  const remarks = words.filter(isRemark).slice(0, MOST_WORDS_A_ROUND);
  const isRed = pull && ci === 'red' && branch?.tip === work?.head && branch?.tip !== mended;
  if (remarks.length === 0 && !isRed && !takeBack) return undefined;
  const key = digest(`${run} round ${rounds}`, 8);
  return { key, words: remarks.map(({ id }) => id), redAt: isRed ? branch?.tip : undefined, takeBack };
}

function isRemark({ verb, isConsent }: Word): boolean {
  return verb === 'answer' && !isConsent;
}

function isRuling({ verb }: Word): boolean {
  return verb === 'approve' || verb === 'reject';
}

function isAtCeiling({ rounds, excused }: Escort, { rules }: Sight): boolean {
  return rounds - excused >= rules.rounds;
}

/** Undefined unless time alone can allow the merge. */
export function msUntilMerge(escort: Escort): number | undefined {
  const { sight, tip, hasHadCi } = escort;
  if (!sight?.rules.mayMerge || !sight.isApproved || !sight.base?.isTakenIn || roundDue(escort, sight))
    return undefined;
  if (sight.ci === 'green') return 0;
  return hasHadCi || !tip ? undefined : Math.max(0, tip.since + POLLS_FOR_CI_TO_BEGIN * sight.rules.pollMs - sight.at);
}

/** Takes in a writer's word on its own question, and passes over the commands and thanks that answer nothing. */
export function afterWords(escort: Escort): Escort {
  const question = questionOf(escort);
  const { words = [], run } = escort.sight ?? {};
  const ruling =
    question &&
    words.find(
      (word) => word.follows === question.key && (isRuling(word) || (word.isYes && question.kind === 'rounds')),
    );
  if (ruling) return afterWords(afterRuling(afterHearing(escort, [ruling.id]), question, ruling.verb !== 'reject'));
  // Its own question lapses while the run is at work, and may be the same afterwards.
  const mayRule = (word: Word): boolean => isRuling(word) && run !== undefined && run.status !== 'accepted';
  const isIdle = (word: Word): boolean =>
    word.verb === 'cancel'
      ? word.isEarly === true
      : !isRemark(word) && !mayRule(word) && !run?.matters.some(({ key }) => key === word.follows);
  return afterHearing(
    escort,
    words.flatMap((word) => (isIdle(word) ? word.id : [])),
  );
}

/** People on the forge are told once of a refusal that only a person can lift. */
export function toTell(escort: Escort): Act | undefined {
  const { run, trouble, act, posted } = escort;
  if (!trouble || !act || act.type === 'tell' || isPassing(trouble) || trouble.code === 'forge-token') return undefined;
  const key = digest(`${run} trouble ${act.type} ${trouble.code}`);
  return speaksOnForge(escort) && !posted.includes(key) ? { type: 'tell', key, text: trouble.message } : undefined;
}
