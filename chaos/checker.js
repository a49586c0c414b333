// Judges a history. It imports nothing of Troupe's, and knows only the stored messages, git and the trace.
import { createHash } from 'node:crypto';
import { FIRST_BUDGET, RELAYS, TOKENS_PER_CALL } from './workload.js';

const rules = {
  'exactly once': exactlyOnce,
  'in order': inOrder,
  'one writer': oneWriter,
  'no stale attempt': noStaleAttempt,
  'lands once': landsOnce,
  'moves on evidence': movesOnEvidence,
  'no repeated side effect': noRepeatedSideEffect,
  'within budget': withinBudget,
  'the run ends': runsEnd,
  'nothing set aside': nothingSetAside,
  'acts once': actsOnce,
  'timers ring': timersRing,
  'cancelled work stops': cancelledWorkStops,
  'fresh reads': freshReads,
  'nothing left behind': nothingLeftBehind,
};

/** The rules that were broken, each as a sentence that starts with the rule's name. */
export function check(history) {
  return Object.entries(rules).flatMap(([name, rule]) => [...rule(history)].map((fault) => `${name}: ${fault}`));
}

function* exactlyOnce({ trace, taken }) {
  for (const [member, notes] of Object.entries(taken))
    for (const note of repeatsIn(notes)) yield `${member} took ${note} more than once`;
  const has = Object.fromEntries(Object.entries(taken).map(([member, notes]) => [member, new Set(notes)]));
  for (const [note] of linesOf(trace, 'acknowledged'))
    if (!has[note.split(':')[0]].has(note)) yield `${note} was acknowledged, and never taken`;
  for (const relay of RELAYS)
    for (const note of taken[relay]) if (!has.ledger.has(note)) yield `${relay} sent ${note}, and it was never taken`;
}

function* inOrder({ taken }) {
  for (const relay of RELAYS) {
    const last = new Map();
    for (const note of taken[relay]) {
      const [, life, n] = note.split(':');
      if (Number(n) < last.get(life)) yield `${relay} took ${note} after a later one`;
      last.set(life, Number(n));
    }
    const arrived = taken.ledger.filter((note) => note.startsWith(`${relay}:`));
    if (arrived.some((note, index) => note !== taken[relay][index]))
      yield `ledger has ${relay}'s notes in another order`;
  }
}

/**
 * A machine numbers what it says. Two writers would say different things under one number.
 * A router that cannot tell whether it has committed its own process's mail posts it, and so it may be there beside its copy.
 */
function* oneWriter({ mail, journal }) {
  const numbered = [...mail, ...journal].filter(({ id, order }) => order && id === `${order.sender}#${order.n}`);
  for (const id of idsThatDiffer(numbered, (message) => ({ ...message, copy: undefined })))
    yield `${id} was written in two ways`;
}

function* noStaleAttempt({ mail, branches }) {
  const outcomes = mail.filter(({ id }) => id.startsWith('job.'));
  for (const id of idsThatDiffer(outcomes, ({ body }) => body)) yield `${id} has two outcomes`;
  for (const [run, { commits }] of Object.entries(branches)) {
    for (const [task, text] of new Map(landingsIn(commits).map(({ task, text }) => [task, text]))) {
      const fileIn = ({ body }) => body.evidence?.find(({ kind, path }) => kind === 'file' && path === `${task}.txt`);
      const steps = outcomes.filter(({ id, type }) => type === 'step.done' && id.startsWith(`job.${run}.`));
      const ofTask = steps.filter(({ part }) => part === steps.find(fileIn)?.part);
      const latest = ofTask.toSorted((a, b) => a.body.job.localeCompare(b.body.job, 'en', { numeric: true })).at(-1);
      const sha256 = createHash('sha256').update(text).digest('hex');
      if (!latest || fileIn(latest)?.sha256 !== sha256) yield `${task} of ${run} is not the work of its last attempt`;
    }
  }
}

/** A task lands once more each time that it is sent back to be mended. */
function* landsOnce({ branches, journal, mail, strays }) {
  for (const [run, { commits }] of Object.entries(branches)) {
    const landed = landingsIn(commits).map(({ task }) => task);
    for (const task of repeatsIn(landed)) {
      const part = `task_${run}_${eventsOf(journal, run, 'task.accepted').find((event) => event.task === task)?.index}`;
      const repairs = new Set(mail.filter((each) => each.type === 'reopen' && each.part === part).map(({ id }) => id));
      if (landed.filter((other) => other === task).length > 1 + repairs.size) yield `${task} of ${run} landed twice`;
    }
    for (const { task, commit } of eventsOf(journal, run, 'task.accepted'))
      if (commit && !commits.some((each) => each.commit === commit)) yield `${task} of ${run} is not on its branch`;
  }
  for (const host of strays) yield `a run's branch is in the clone of ${host}`;
}

function* movesOnEvidence({ branches, journal, trace }) {
  const checked = new Set(linesOf(trace, 'checked').flat());
  for (const [run, { base, commits, positions }] of Object.entries(branches)) {
    const line = [base, ...commits.map(({ commit }) => commit)];
    for (const head of new Set([...positions, ...eventsOf(journal, run, 'branch.moved').map(({ head }) => head)])) {
      const tree = commits.find(({ commit }) => commit === head)?.tree;
      if (head !== base && !checked.has(tree))
        yield `${run} moved to ${head}, which passed no check or is off its line`;
    }
    if (positions.some((head, index) => line.indexOf(head) < line.indexOf(positions[index - 1])))
      yield `${run} moved back`;
  }
}

function* noRepeatedSideEffect({ trace }) {
  const credit = new Map();
  for (const [what, run, task] of trace) {
    if (what !== 'effect' && what !== 'asked') continue;
    const left = (credit.get(`${run} ${task}`) ?? 1) + (what === 'asked' ? 1 : -1);
    credit.set(`${run} ${task}`, left);
    if (left < 0) yield `${task} of ${run} was done again, unasked`;
  }
}

/** An attempt that a fault cut short goes on under its own reservation, so it counts once. */
function* withinBudget({ trace }) {
  const budgets = new Map();
  const launches = new Map();
  for (const [what, run, ...rest] of trace) {
    if (what === 'budget') budgets.set(run, Number(rest[0]));
    if (what !== 'called') continue;
    launches.set(run, new Set(launches.get(run)).add(`${rest[0]} ${rest[1]}`));
    if (launches.get(run).size * TOKENS_PER_CALL > (budgets.get(run) ?? FIRST_BUDGET))
      yield `${rest[0]} of ${run} was launched past the budget`;
  }
}

/** What was begun is taken from the trace, so a run or a task that Troupe has lost all record of is missed too. */
function* runsEnd({ branches, journal, trace, crashes }) {
  const begun = ['started', 'called'].flatMap((kind) => linesOf(trace, kind)).map(([run, task]) => `${task} of ${run}`);
  const landed = Object.entries(branches).flatMap(([run, { commits }]) =>
    commits.map(({ task }) => `${task} of ${run}`),
  );
  for (const task of new Set(begun)) if (!landed.includes(task)) yield `${task} was begun, and never landed`;
  for (const run of Object.keys(branches)) {
    const reasons = ['attempt.failed', 'task.failed'].flatMap((type) => eventsOf(journal, run, type));
    if (eventsOf(journal, run, 'run.accepted').length === 0)
      yield `${run} was not accepted. ${reasons.at(-1)?.reason ?? ''}`;
  }
  yield* crashes;
}

/** Only a message of the type `poison` is meant to be. */
function* nothingSetAside({ journal }) {
  for (const { type, body } of journal)
    if (type === 'mail.set-aside' && !body.excerpt?.includes('"type":"poison"')) yield `for ${body.to}: ${body.reason}`;
}

/** An action is run again only after a crash or a refused write, and so never in the same instant. */
function* actsOnce({ trace }) {
  for (const act of repeatsIn(linesOf(trace, 'acted').map((words) => words.join(' at ')))) yield `${act} ran twice`;
}

function* timersRing({ trace, taken }) {
  for (const [timer] of linesOf(trace, 'timer')) if (!taken.clock.includes(timer)) yield `${timer} never rang`;
}

function* cancelledWorkStops({ trace }) {
  const stopped = new Set(linesOf(trace, 'stopped').flat());
  for (const [job] of linesOf(trace, 'cancelled')) if (!stopped.has(job)) yield `${job} goes on`;
}

function* freshReads({ trace }) {
  for (const [what, stored, read] of linesOf(trace, 'read'))
    if (read !== stored) yield `${what} was read as ${read}, and is ${stored}`;
}

/** `hot` has the keys of the hot state, marks included, once all is over. */
function* nothingLeftBehind({ hot = [], journal, branches }) {
  const words = new Map(journal.filter(({ type }) => type.startsWith('machine.')).map((each) => [each.id, each]));
  const haltOf = ({ body }) => `${body.part} ${body.since}`;
  const ended = new Set([...words.values()].filter(({ type }) => type === 'machine.resumed').map(haltOf));
  const standing = [...words.values()].filter((each) => each.type === 'machine.resumed' || !ended.has(haltOf(each)));
  for (const [part, type] of new Map(standing.map(({ body, type }) => [body.part, type])))
    if (type === 'machine.halted') yield `${part} is still said to have halted`;
  for (const key of hot)
    if (/^(job|alarm|halt)\./.test(key) || Object.keys(branches).some((run) => key.includes(run)))
      yield `the hot state still has ${key}`;
}

/** Not the merges of a person's own branch. */
function landingsIn(commits) {
  return commits.filter(({ task }) => task);
}

function linesOf(trace, kind) {
  return trace.filter(([what]) => what === kind).map((line) => line.slice(1));
}

/** Not those of a mission's leaves, which land on a ref of their own. */
function eventsOf(journal, run, kind) {
  return journal.filter(({ type, body }) => type === kind && body.plan === run).map(({ body }) => body);
}

function repeatsIn(items) {
  const seen = new Set();
  return new Set(items.filter((item) => seen.has(item) || !seen.add(item)));
}

function idsThatDiffer(messages, essence) {
  const versions = new Map(
    messages.map((message) => [JSON.stringify([message.id, essence(message)], sorted), message.id]),
  );
  return repeatsIn([...versions.values()]);
}

function sorted(_, value) {
  return value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
