// Whether an issue's text has changed. The REST API has one time for all that happens to an issue, so GraphQL is asked.
import { z } from 'zod';
import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { msOf } from '../../common/utc.js';
import { Refusal } from '../client.js';
import { ForgeError, type Issue } from '../forge.js';
import type { Api } from './api.js';
import { issueSchema, text, time } from './shapes.js';

const QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      title
      body
      lastEditedAt
      timelineItems(itemTypes: [RENAMED_TITLE_EVENT], last: 1) { nodes { ... on RenamedTitleEvent { createdAt } } }
    }
  }
}`;

const editsSchema = z.object({
  title: z.string(),
  body: text,
  lastEditedAt: time.nullable(),
  timelineItems: z.object({ nodes: z.array(z.object({ createdAt: time })) }),
});

const answerSchema = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(z.object({ message: text, type: z.string().optional(), extensions: z.unknown().optional() }))
    .default([]),
});
const dataSchema = z.object({ repository: z.object({ issue: editsSchema }) });

export async function mayHaveChanged(api: Api, issue: Issue, since: string): Promise<boolean> {
  const edits = await editsOf(api, issue.number);
  if (edits) {
    const times = [edits.lastEditedAt, ...edits.timelineItems.nodes.map(({ createdAt }) => createdAt)];
    // Of an edit in that very second, nobody can tell whether it came before or after.
    const second = Math.floor(msOf(since) / 1000) * 1000;
    return !isSame(issue, edits) || times.some((at) => at !== null && !(msOf(at) < second));
  }
  // Here that second must pass for unchanged, since putting a label on is itself an update.
  const now = await api.ifThere(api.rest.get(`/issues/${issue.number}`, issueSchema));
  return !(now && isSame(issue, now) && msOf(now.updated_at) <= msOf(since));
}

/** Undefined where the server or the token does not allow the query. */
async function editsOf(api: Api, number: number): Promise<z.infer<typeof editsSchema> | undefined> {
  const [owner, name] = api.name.split('/');
  const answer = await api.graphql
    .send('POST', '', { query: QUERY, variables: { owner, name, number } }, answerSchema)
    .catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.status === 401) throw error;
    });
  if (!answer) return undefined;
  const [error] = answer.errors;
  if (!error) return dataSchema.safeParse(answer.data).data?.repository.issue;
  const failed = `GitHub did not say when issue ${number} of ${api.name} was edited (${clip(printableLine(error.message))}). Try again later.`;
  if (error.type?.startsWith('RATE_LIMIT')) throw new ForgeError('forge-limit', failed, 60_000);
  // An error that will last has a type or a code.
  if (error.type === undefined && error.extensions === undefined) throw new ForgeError('forge-down', failed);
  return undefined;
}

/** The issue in hand may be older than the times that were just read. */
function isSame(a: Pick<Issue, 'title' | 'body'>, b: Pick<Issue, 'title' | 'body'>): boolean {
  const plain = (value: string): string => value.replaceAll('\r\n', '\n').trim();
  return plain(a.title) === plain(b.title) && plain(a.body) === plain(b.body);
}
