// Commit statuses and check runs, as one list.
import { z } from 'zod';
import { shortHash } from '../../common/caps.js';
import { groupBy } from '../../common/group-by.js';
import { type Client, Refusal } from '../client.js';
import { ForgeError, type Status, WORST_FIRST } from '../forge.js';
import { PAGE, text } from './shapes.js';

const ACTIONS = 'github-actions';
/** Any other, such as `cancelled` or `action_required`, says nothing about the code, and waits for a person. */
const STATES = new Map<string, Status['state']>([
  ['success', 'green'],
  ['neutral', 'green'],
  ['skipped', 'green'],
  ['failure', 'red'],
  ['error', 'red'],
  ['timed_out', 'red'],
  ['startup_failure', 'red'],
]);

const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
});
const checkSchema = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: text,
  html_url: text,
  app: z.object({ id: z.number(), slug: text }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: text, summary: text, text, annotations_count: z.number() }),
});
type Check = z.infer<typeof checkSchema>;
const workflowRunSchema = z.object({ workflow_id: z.number(), check_suite_id: z.number().optional() });
const annotationSchema = z.object({ path: z.string(), start_line: z.number(), message: text });

export async function statuses(rest: Client, commit: string): Promise<Status[]> {
  const posted = await postedOn(rest, commit);
  const checks = await latestChecks(rest, commit).catch((error: unknown) => {
    if (!(error instanceof Refusal && /by personal access token/.test(error.said))) throw error;
    // GitHub asks for a permission that such a token cannot be given. Going on could take a red commit for green.
    throw new ForgeError(
      'forge-token',
      `The checks of commit ${shortHash(commit)} cannot be read: in a private repository GitHub hides them from a fine-grained token. Give Troupe a classic one with the scope repo, or the one of \`gh auth login\`.`,
    );
  });
  const all = [
    ...posted.map(({ id, context, state, target_url }) => statusOf(`status-${id}`, context, state, target_url)),
    ...checks.map(({ id, name, status, conclusion, html_url }) =>
      statusOf(`check-${id}`, name, status === 'completed' ? conclusion : status, html_url),
    ),
  ];
  // Two workflows may each have a job called "test", and the one must not hide that the other failed.
  return [...groupBy(all, ({ name }) => name).values()].map((named) =>
    named.reduce((a, b) => (WORST_FIRST.indexOf(b.state) < WORST_FIRST.indexOf(a.state) ? b : a)),
  );
}

export async function log(rest: Client, commit: string, status: Status): Promise<string> {
  const id = /^check-(\d+)$/.exec(status.id)?.[1];
  if (id === undefined)
    return (await postedOn(rest, commit)).find((each) => `status-${each.id}` === status.id)?.description ?? '';
  const check = await rest.find(`/check-runs/${id}`, checkSchema);
  if (!check) return '';
  // A job of Actions has its check run's id.
  const jobLog = check.app?.slug === ACTIONS ? await unlessRefused(rest.text(`/actions/jobs/${id}/logs`)) : undefined;
  if (jobLog) return upToLastError(jobLog);
  const { output } = check;
  const notes =
    output.annotations_count > 0 ? await rest.list(`/check-runs/${id}/annotations`, annotationSchema, PAGE) : [];
  const lines = notes.map(({ path, start_line: line, message }) => `${path}:${line}: ${message}`);
  return [output.title, output.summary, output.text, ...lines].filter(Boolean).join('\n');
}

function statusOf(id: string, name: string, word: string, url: string): Status {
  return { id, name, state: STATES.get(word) ?? 'pending', ...(url && { url }) };
}

/** The latest of each context. */
async function postedOn(rest: Client, commit: string): Promise<z.infer<typeof statusSchema>[]> {
  const posted = await listIn(rest, `/commits/${encodeURIComponent(commit)}/status`, 'statuses', statusSchema);
  return posted.sort((a, b) => a.id - b.id);
}

/** GitHub gives the latest within each suite, and a workflow that is set off again gets a new suite. */
async function latestChecks(rest: Client, commit: string): Promise<Check[]> {
  const checks = await listIn(rest, `/commits/${encodeURIComponent(commit)}/check-runs`, 'check_runs', checkSchema);
  const jobs = checks.filter(({ app }) => app?.slug === ACTIONS);
  const isUnclear = [...groupBy(jobs, ({ name }) => name).values()].some(
    (named) => new Set(named.map((job) => job.check_suite?.id)).size > 1,
  );
  const runs = isUnclear
    ? await unlessRefused(listIn(rest, '/actions/runs', 'workflow_runs', workflowRunSchema, { head_sha: commit }))
    : [];
  const sourceOf = ({ app, check_suite: suite }: Check): string => {
    if (app?.slug !== ACTIONS) return `app ${app?.id}`;
    const run = runs?.find((each) => each.check_suite_id === suite?.id);
    return run ? `workflow ${run.workflow_id}` : `suite ${suite?.id}`;
  };
  checks.sort((a, b) => a.id - b.id);
  return [...new Map(checks.map((check) => [`${sourceOf(check)} ${check.name}`, check])).values()];
}

/** All pages of a list that comes inside an object. */
async function listIn<T>(rest: Client, path: string, key: string, item: z.ZodType<T>, query = {}): Promise<T[]> {
  const all: T[] = [];
  for await (const page of rest.pages(path, z.object({ [key]: z.array(item) }), { ...query, ...PAGE }))
    all.push(...(page[key] ?? []));
  return all;
}

/** Logs expire, and a token may lack the right to read Actions. */
function unlessRefused<T>(asked: Promise<T>): Promise<T | undefined> {
  return asked.catch((error: unknown) => {
    if (error instanceof Refusal && error.status !== 401) return undefined;
    throw error;
  });
}

/** A reader is given a log's end, which in a job's is only its cleaning up. Each line starts with its time. */
function upToLastError(jobLog: string): string {
  const lines = jobLog.replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, '').split(/\r?\n/);
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  return (last < 0 ? lines : lines.slice(0, last + 1)).join('\n');
}
