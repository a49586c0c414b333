// Gathers what a pull request's text is made of.

import { homedir } from 'node:os';
import { posix } from 'node:path';
import { readSettingsFile } from '../contract/settings.js';
import { hideSecrets } from '../evidence/change/secret-patterns.js';
import { isCiDefinition } from '../forge/text/ci-files.js';
import { runEventSchema, runJournal } from '../machines/events.js';
import type { Proposal } from '../machines/goal/protocol.js';
import { repositoryOf } from '../session/repository.js';
import type { Session } from '../session/session.js';
import { readJournal, readRun } from '../store/journal.js';
import { Plans } from '../store/plans.js';
import { repliesOf } from '../store/remarks.js';
import { cacheDir } from '../system/cache.js';
import { hidden, hider, secretsOf, withKeys } from '../system/redact.js';
import { taskEvidence } from '../views/markdown/evidence.js';
import { withoutLocalPaths } from '../views/markdown/local-paths.js';
import { type PullText, pullText } from '../views/markdown/pull.js';
import { templateAmong, templateText } from '../views/markdown/template-files.js';
import type { RunReport, TaskReport } from '../views/run-report.js';
import { checkoutsOf } from '../workspace/locate.js';
import { changedFiles } from './changed-files.js';
import { runEvidence } from './reading.js';
import { keyHider } from './runs/attach.js';

interface Proposed {
  text: string;
  proposal: Proposal;
  amends?: string;
}

export async function pullTextOf(
  session: Session,
  run: string,
  { closes }: { closes?: number } = {},
): Promise<PullText> {
  const [report, view, [first, ...later], hide] = await Promise.all([
    runEvidence(session, run),
    readRun(session.bus, run),
    approvedProposals(session, run),
    hiderFor(session),
  ]);
  const { stored, tasks } = await new Plans(session.bus.blobs).get(view.plan);
  const original = first?.amends ? undefined : first;
  const amendments = first?.amends ? [first, ...later] : later;
  const changed = report.head ? await changedFiles(await repositoryOf(session), report) : new Map<string, string[]>();
  const described = tasks.map(async (task) => {
    // A round's task is only named for its remarks. Its owner's replies say what was done.
    const replies = task.feedback ? await repliesOf(session.bus, run, task) : [];
    return {
      id: task.id,
      description: [task.description, ...replies.map(({ text }) => text)].join('\n\n'),
      paths: changed.get(task.id) ?? [],
      isFeedback: task.feedback !== undefined,
    };
  });
  const facts = {
    goal: stored.aim?.goal || original?.text,
    answers: stored.aim?.answers,
    changes: stored.aim?.changes,
    proposal: original?.proposal,
    assumed: amendments.flatMap((each) => each.proposal.intent?.ambiguities ?? []),
    tasks: await Promise.all(described),
    ciFiles: [...new Set([...changed.values()].flat())].filter(isCiDefinition),
  };
  const template = report.base ? await templateAt(session, report.base) : undefined;
  // A task that only answered a remark is no part of the change.
  const ofFeedback = new Set(tasks.flatMap(({ id, feedback }) => (feedback ? id : [])));
  const shown = report.tasks.filter(({ id, commit }) => commit || !ofFeedback.has(id));
  return pullText(hidden({ ...report, tasks: shown }, hide), {
    ...hidden(facts, hide),
    template,
    closes: closes ?? report.issue?.number,
  });
}

/** One task's part of that text. */
export async function taskTextOf(session: Session, report: RunReport, task: TaskReport): Promise<string> {
  const hide = await hiderFor(session);
  return taskEvidence(hidden(report, hide), hidden(task, hide));
}

/** Takes out of a text the keys that this process knows, and this machine's folders. */
export async function hiderFor(session: Session): Promise<(text: string) => string> {
  const { env, home } = session;
  const [{ forge }, hideKeys] = await Promise.all([readSettingsFile(home.root), keyHider({ session })]);
  const hideToken = hider(secretsOf(withKeys(env, [forge?.tokenEnv])));
  const roots = [...(home.repository ? checkoutsOf(home.repository) : [home.root]), cacheDir()];
  return (text) => {
    const safe = hideSecrets(hideKeys(hideToken(text)));
    return safe.includes('/') ? withoutLocalPaths(safe, roots, homedir()) : safe;
  };
}

/** The last proposal of each goal or amendment whose plan was started, the oldest first. */
async function approvedProposals({ bus }: Session, run: string): Promise<Proposed[]> {
  const proposed = new Map<string, Proposed>();
  const started = new Set<string>();
  for (const { type, body } of await readJournal(bus, runJournal(run))) {
    const event = /^(goal\.|run\.started)/.test(type) ? runEventSchema.safeParse({ ...body, type }).data : undefined;
    if (event?.type === 'run.started') started.add(event.plan);
    else if (event && 'yields' in event && event.proposal)
      proposed.set(event.yields, { text: event.text, proposal: event.proposal, amends: event.amends });
  }
  return [...started].flatMap((plan) => proposed.get(plan) ?? []);
}

async function templateAt(session: Session, commit: string): Promise<string | undefined> {
  const repository = await repositoryOf(session);
  const paths = await repository.listFiles(commit);
  const path = templateAmong(paths);
  const bytes = path && (await repository.readFile(commit, path));
  if (!path || !bytes) return undefined;
  // A link is stored as its target.
  const target = posix.join(posix.dirname(path), bytes.toString());
  return templateText(path, (paths.includes(target) && (await repository.readFile(commit, target))) || bytes);
}
