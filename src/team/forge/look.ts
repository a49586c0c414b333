// An escort's job of seeing how its run and the forge stand. It changes neither, but to note a stall.
import type { Job } from '../../actors/job.js';
import { printableLine } from '../../common/printable.js';
import { digest } from '../../common/slug.js';
import { msOf } from '../../common/utc.js';
import { hasLabel, type Issue, type Pull } from '../../forge/forge.js';
import { isConsent, isYes, readOrder } from '../../forge/text/orders.js';
import type { Brief, LookOrder, Sight, Word } from '../../machines/escort/protocol.js';
import { whyStalled } from '../../store/stall.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Hosting } from '../hosting.js';
import { branchOf, seeBranches } from './branches.js';
import { checksOf, ciOf } from './ci.js';
import { type Connection, connect } from './connection.js';
import { isLookedAfter } from './look-after.js';
import { isPlan, openMatters, settledView } from './matters.js';
import { above, byWriters, isWriter, readTalk, type Said, type Talk } from './talk.js';

const MOST_REVIEWS = 50;

export async function look(hosting: Hosting, job: Job<LookOrder>): Promise<{ sight: Sight }> {
  const { run, brief, pull: number, heard, tip: known } = job.input;
  const { bus } = hosting.session;
  const connection = await connect(hosting, brief.forge);
  const { forge, rules } = connection;
  let view = await settledView(hosting, run);
  // No command waits for such a run, so nobody else would find that out.
  if (view && (await whyStalled(hosting.session, view))) view = await settledView(hosting, run);
  const work = view && (await seeRun(hosting, view));
  // Its opening may have been cut off, or a person may have opened it.
  const mayHaveOne = work?.status === 'accepted' && work.head !== undefined;
  const pull = number ? await forge.pull(number) : mayHaveOne ? await forge.pullFrom(branchOf(run)) : undefined;
  const isServed = await isLookedAfter(bus, run);
  const sight: Sight = {
    rules: {
      isServed,
      yes: hosting.approvesPlans,
      mayMerge: rules.merge === 'when-approved',
      rounds: rules.rounds,
      pollMs: rules.pollMs,
    },
    at: bus.clock.now(),
    run: work,
    pull: pull && seePull(pull),
    ci: 'none',
    isApproved: false,
    words: [],
  };
  if (pull && pull.state !== 'open') return { sight };

  const talk = await readTalk(forge, { issue: brief.issue?.number, pull: pull?.number });
  const head = mayHaveOne || (pull && work?.status === 'failed') ? work?.head : undefined;
  const branches: Pick<Sight, 'branch' | 'base'> =
    head === undefined
      ? {}
      : await seeBranches(hosting, connection, { run, head, base: pull?.base ?? brief.base, known });
  // What moved the base may be the merge of this very pull request, since it was read.
  const again = pull && branches.base?.isTakenIn === false ? await forge.pull(pull.number) : undefined;
  if (again && again.state !== 'open') return { sight: { ...sight, pull: seePull(again) } };
  const tip = pull && branches.branch?.tip;
  const statuses = tip ? await forge.statuses(tip) : [];
  const approvals = talk.verdicts.every(({ verdict }) => verdict === 'approved') ? talk.verdicts : [];
  const isApproved = approvals.some(({ commit }) => commit === tip);
  // With no label there is no time of the forge's to go by, and the start takes in all that has been said.
  const isEarly = ({ at }: Said): boolean => (brief.labelling ? msOf(at) <= msOf(brief.labelling.at) : !view);
  const unheard = byWriters(talk).filter(({ id }) => !heard.includes(id));
  return {
    sight: {
      ...sight,
      ...branches,
      issue: pull ? undefined : await seeIssue(connection, brief, view !== undefined),
      ci: ciOf(statuses),
      checks: checksOf(statuses, connection.hide),
      reviews: talk.verdicts.slice(0, MOST_REVIEWS).map(({ author, verdict, commit }) => ({
        by: printableLine(author.login),
        isApproval: verdict === 'approved',
        isStale: commit !== tip,
      })),
      isApproved,
      staleApproval: isApproved ? undefined : approvals.at(-1)?.id,
      asked: talk.asked,
      words: unheard.map((said) => ({ ...wordOf(talk, said), isEarly: isEarly(said) })),
    },
  };
}

function seePull({ number, url, state }: Pull): Sight['pull'] {
  return { number, url, state };
}

async function seeRun(hosting: Hosting, view: RunView): Promise<NonNullable<Sight['run']>> {
  const status = statusOf(view, true);
  const matters = status === 'accepted' ? [] : await openMatters(hosting, view);
  const { tasks } = await hosting.runtime.plans.get(view.plan);
  return {
    status: status === 'interrupted' ? 'running' : status,
    head: view.head && view.head !== view.base ? view.head : undefined,
    round: tasks.findLast(({ feedback }) => feedback)?.feedback?.round,
    matters: matters.map((matter) => ({ key: matter.key, isPlan: isPlan(matter) })),
  };
}

export function textOf({ title, body }: Issue): string {
  return digest(JSON.stringify([title, body]));
}

async function seeIssue(
  { forge }: Connection,
  { issue: link, labelling }: Brief,
  hasBegun: boolean,
): Promise<Sight['issue']> {
  if (!link) return undefined;
  const issue = await forge.issue(link.number);
  if (!issue) return { isWanted: false, text: '', isVouched: false };
  const text = textOf(issue);
  if (!labelling) return { isWanted: issue.isOpen, text, isVouched: true };
  // A label that was put on again starts the work afresh.
  const isWanted =
    issue.isOpen &&
    hasLabel(issue, labelling.label) &&
    (await forge.labelling(issue.number, labelling.label))?.id === labelling.id;
  const isVouched =
    hasBegun ||
    !isWanted ||
    (await isWriter(forge, issue.author)) ||
    !(await forge.mayHaveChanged(issue, labelling.at));
  return { isWanted, text, isVouched };
}

function wordOf(talk: Talk, said: Said): Word {
  const { verb, text } = readOrder(said.body);
  const last = above(talk, said).at(-1);
  // "Yes" to an owner's question is an answer.
  const wasAsked = last?.mark !== undefined && last.body.includes('?');
  return {
    id: said.id,
    verb,
    isConsent: verb === 'answer' && !wasAsked && (text === '' || isConsent(text)),
    isYes: verb === 'answer' && isYes(text),
    follows: said.follows,
  };
}
