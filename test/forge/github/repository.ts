// One repository's REST API: the emulator's, with what it lacks or gets wrong put right.
import type { Who } from '../support.js';
import type { Bare } from './bare.js';
import { type Answer, type Emulator, type Json, LOGINS } from './emulator.js';

export interface Call {
  who: Who;
  method: string;
  /** After `/repos/owner/name`. */
  path: string;
  url: URL;
  body: Json;
}

/** What the emulator does not keep of an issue or a pull request. */
interface Extra {
  updatedAt: string;
  comments: number;
  lastEditedAt: string | null;
  renamedAt: string[];
  pull?: { branch: string; base: string; head: string; isFork: boolean; isOpen: boolean };
}

type Route = [string, RegExp, (call: Call, ...parts: string[]) => Answer | Promise<Answer>];

const DOCS = 'https://docs.github.com/rest';
export const refuse = (status: number, message: string, errors?: object[]): Answer => ({
  status,
  body: { message, documentation_url: DOCS, errors },
});
const now = () => new Date().toISOString().replace(/\.\d+Z$/, 'Z');
const ok = (body: unknown): Answer => ({ status: 200, body });

export class Repository {
  readonly extras = new Map<number, Extra>();
  /** By check run. */
  readonly logs = new Map<number, string>();
  /** By branch, how many a merge needs. */
  readonly approvals = new Map<string, number>();
  /** Branches whose rules forbid a merge commit. */
  readonly linear = new Set<string>();
  private readonly statuses: Json[] = [];
  private readonly checks: Json[] = [];
  private readonly workflowRuns: Json[] = [];
  private listed?: Promise<Json[]>;

  constructor(
    readonly name: string,
    readonly bare: Bare,
    private readonly emulator: Emulator,
    private readonly logsUrl: string,
  ) {}

  private readonly routes: Route[] = [
    ['GET', /^$/, async () => ok(await this.itself())],
    ['GET', /^\/collaborators\/([^/]+)\/permission$/, (_, login) => this.permission(login)],
    ['GET', /^\/issues$/, (call) => this.listIssues(call)],
    ['POST', /^\/issues$/, (call) => this.openIssue(call)],
    ['GET', /^\/issues\/(\d+)$/, (_, number) => this.issue(Number(number))],
    ['PATCH', /^\/issues\/(\d+)$/, (call, number) => this.editIssue(call, Number(number))],
    ['GET', /^\/issues\/(\d+)\/events$/, (call, number) => this.events(call, Number(number))],
    ['GET', /^\/pulls$/, async (call) => paged(call, (await this.all(call)).map(this.asPull))],
    ['POST', /^\/pulls$/, (call) => this.openPull(call)],
    ['GET|PATCH', /^\/pulls\/(\d+)$/, (call, number) => this.pull(call, Number(number))],
    ['PUT', /^\/pulls\/(\d+)\/merge$/, (call, number) => this.merge(call, Number(number))],
    ['GET', /^\/issues\/\d+\/comments$/, async (call) => paged(call, await this.all(call))],
    ['GET', /^\/pulls\/\d+\/reviews$/, async (call) => paged(call, (await this.all(call)).map(asReview))],
    ['POST', /^\/pulls\/(\d+)\/reviews$/, (call, number) => this.review(call, Number(number))],
    ['GET', /^\/pulls\/\d+\/comments$/, async (call) => paged(call, (await this.all(call)).map(asLineComment))],
    ['POST', /^\/pulls\/(\d+)\/comments\/(\d+)\/replies$/, (call, number, id) => this.reply(call, number, id)],
    ['POST', /^\/statuses\/(\w+)$/, (call, sha) => this.postStatus(call, sha)],
    ['GET', /^\/commits\/(\w+)\/status$/, (call, sha) => this.combinedStatus(call, sha)],
    ['GET', /^\/commits\/(\w+)\/check-runs$/, (call, sha) => this.checkRuns(call, sha)],
    ['GET', /^\/check-runs\/(\d+)$/, (_, id) => ok(this.checks.find((check) => check.id === Number(id)))],
    ['GET', /^\/check-runs\/\d+\/annotations$/, (call) => this.annotations(call)],
    ['GET', /^\/actions\/runs$/, (call) => this.listWorkflowRuns(call)],
    ['GET', /^\/actions\/jobs\/(\d+)\/logs$/, (_, id) => this.jobLog(Number(id))],
  ];

  async answer(call: Call): Promise<Answer> {
    const { who, method, path } = call;
    const needsAccess = /\/(merge|labels|dismissals|permission)\b|^\/statuses/.test(path);
    if (who === 'stranger' && needsAccess) return refuse(403, 'Must have push access to this repository.');
    const route = this.routes.find(([methods, pattern]) => methods.includes(method) && pattern.test(path));
    const answer = await (route ? route[2](call, ...(route[1].exec(path) ?? []).slice(1)) : this.pass(call));
    if (method === 'GET' || answer.status >= 300) return answer;
    const number = Number(/^\/(?:issues|pulls)\/(\d+)/.exec(path)?.[1] ?? answer.body?.number);
    const extra = this.extras.get(number);
    if (extra && /^\/issues\/\d+\/comments$/.test(path)) extra.comments++;
    if (extra && answer.body?.state !== 'PENDING') extra.updatedAt = now();
    this.listed = undefined;
    return answer;
  }

  /** After a push, each open pull request follows its branch. */
  followBranches() {
    for (const extra of this.extras.values()) {
      const { pull } = extra;
      const head = pull?.isOpen && !pull.isFork && this.bare.heads.get(pull.branch);
      if (!head || head === pull.head) continue;
      pull.head = head;
      extra.updatedAt = now();
    }
  }

  /** A check run. With a workflow it is a job of Actions, in a run of its own. */
  async check(body: object, { workflow, log }: { workflow?: number; log?: string }) {
    const { status, body: made } = await this.up('maintainer', 'POST', '/check-runs', body);
    if (status !== 201) throw new Error(`The emulator refused a check run: ${made.message}`);
    const repository = await this.itself();
    const { id, url, head_sha } = made;
    const times = { created_at: now(), updated_at: now() };
    const slug = workflow ? 'github-actions' : 'other-ci';
    const app = {
      id: workflow ? 1 : 2,
      slug,
      name: slug,
      node_id: slug,
      owner: repository.owner,
      description: null,
      external_url: url,
      html_url: url,
      permissions: {},
      events: [],
      ...times,
    };
    this.checks.push({
      ...made,
      app,
      check_suite: { id },
      output: { ...made.output, annotations_url: `${url}/annotations` },
    });
    if (log !== undefined) this.logs.set(id, log);
    if (!workflow) return;
    const urls = ['', 'html_', 'jobs_', 'logs_', 'check_suite_', 'artifacts_', 'cancel_', 'rerun_', 'workflow_'].map(
      (kind) => [`${kind}url`, url],
    );
    this.workflowRuns.push({
      ...{ id, node_id: `run-${id}`, check_suite_id: id, workflow_id: workflow, run_number: id, event: 'push' },
      ...{ head_sha, head_branch: null, head_commit: null, path: 'ci.yml', display_title: 'CI', pull_requests: [] },
      ...{ status: made.status, conclusion: made.conclusion, repository, head_repository: repository },
      ...times,
      ...Object.fromEntries(urls),
    });
  }

  /** As GraphQL gives it. */
  async edits(number: number) {
    const { title, body } = (await this.issue(number)).body;
    const { lastEditedAt, renamedAt } = this.extras.get(number) as Extra;
    const nodes = renamedAt.map((createdAt) => ({ __typename: 'RenamedTitleEvent', createdAt }));
    return {
      title,
      body: body ?? '',
      lastEditedAt,
      timelineItems: ({ last }: { last: number }) => ({ nodes: nodes.slice(-last) }),
    };
  }

  private up(who: Who, method: string, path: string, body?: object) {
    return this.emulator.ask(who, method, `/repos/${this.name}${path}`, body);
  }

  private pass({ who, method, path, url, body }: Call) {
    return this.up(who, method, path + url.search, body);
  }

  private all({ path, url }: Pick<Call, 'path'> & { url?: URL }) {
    const query = new URLSearchParams([...(url?.searchParams ?? [])].filter(([name]) => !name.endsWith('page')));
    return this.emulator.all(`/repos/${this.name}${path}${query.size > 0 ? `?${query}` : ''}`);
  }

  private async itself() {
    return asRepository((await this.up('maintainer', 'GET', '')).body);
  }

  /** The emulator says `push` for `write`, and knows nothing of those who may read what is public. */
  private async permission(login: string) {
    const { status, body: user } = await this.emulator.ask('maintainer', 'GET', `/users/${login}`);
    if (status !== 200) return refuse(404, `${decodeURIComponent(login)} is not a user`);
    const { body } = await this.up('maintainer', 'GET', `/collaborators/${login}/permission`);
    const role_name = body.role_name ?? 'read';
    const permission = { maintain: 'write', triage: 'read' }[role_name as string] ?? role_name;
    return ok({ permission, role_name, user: { ...user, role_name } });
  }

  /** The emulator does not count pull requests as issues. */
  private async issues() {
    this.listed ??= Promise.all([this.all({ path: '/issues?state=all' }), this.all({ path: '/pulls?state=all' })]).then(
      ([issues, pulls]) => [...issues, ...pulls.map(pullAsIssue)].sort((a, b) => a.number - b.number),
    );
    return (await this.listed).map((issue) => {
      const { updatedAt, comments } = this.extras.get(issue.number) as Extra;
      return { ...issue, updated_at: updatedAt, comments };
    });
  }

  private async listIssues(call: Call) {
    const { state = 'open', labels, sort = 'created', direction } = Object.fromEntries(call.url.searchParams);
    const has = (issue: Json, name: string) =>
      issue.labels.some((label: Json) => label.name.toLowerCase() === name.toLowerCase());
    const chosen = (await this.issues())
      .filter(
        (issue) => [issue.state, 'all'].includes(state) && (labels?.split(',') ?? []).every((name) => has(issue, name)),
      )
      .sort((a, b) => a[`${sort}_at`].localeCompare(b[`${sort}_at`]));
    return paged(call, direction === 'asc' ? chosen : chosen.reverse());
  }

  private async issue(number: number) {
    const found = (await this.issues()).find((issue) => issue.number === number);
    return found ? ok(found) : refuse(404, 'Not Found');
  }

  /** The emulator makes no event for a label that an issue is opened with. */
  private async openIssue({ who, body: { labels = [], ...body } }: Call) {
    const answer = await this.up(who, 'POST', '/issues', body);
    if (answer.status !== 201) return answer;
    this.add(answer.body.number);
    if (labels.length > 0) await this.up(who, 'POST', `/issues/${answer.body.number}/labels`, { labels });
    return answer;
  }

  private add(number: number, pull?: Extra['pull']) {
    this.extras.set(number, { updatedAt: now(), comments: 0, lastEditedAt: null, renamedAt: [], pull });
  }

  private async editIssue(call: Call, number: number) {
    const extra = this.extras.get(number);
    if (!extra) return refuse(404, 'Not Found');
    if (extra.pull) return ok(pullAsIssue((await this.pull({ ...call, path: `/pulls/${number}` }, number)).body));
    if (call.body.title !== undefined) extra.renamedAt.push(now());
    if (call.body.body !== undefined) extra.lastEditedAt = now();
    return this.pass(call);
  }

  /** Only those about labels, since the emulator's others are not GitHub's. */
  private async events(call: Call, number: number) {
    const all = this.extras.get(number)?.pull ? [] : await this.all(call);
    const events = all.filter(({ label }) => label);
    return paged(
      call,
      events.map(({ issue: _, ...event }) => ({ ...event, performed_via_github_app: null })),
    );
  }

  private readonly asPull = (raw: Json) => {
    const { pull, updatedAt } = this.extras.get(raw.number) as Extra;
    return {
      maintainer_can_modify: false,
      ...raw,
      updated_at: updatedAt,
      head: { ...raw.head, sha: pull?.head, repo: asRepository(raw.head.repo) },
      base: { ...raw.base, sha: this.bare.heads.get(raw.base.ref), repo: asRepository(raw.base.repo) },
    };
  };

  private async openPull(call: Call) {
    const { head: label, base } = call.body;
    const branch = label.replace(/.*:/, '');
    const isFork = label.includes(':') && !label.startsWith(`${LOGINS.maintainer}:`);
    const head = this.bare.heads.get(branch);
    const invalid = (error: object) =>
      refuse(422, 'Validation Failed', [{ resource: 'PullRequest', code: 'custom', ...error }]);
    if (!head || !this.bare.heads.has(base)) return invalid({ code: 'invalid', field: head ? 'base' : 'head' });
    if (head === this.bare.heads.get(base)) return invalid({ message: `No commits between ${base} and ${branch}` });
    const isTwin = ({ pull }: Extra) =>
      pull?.isOpen && pull.branch === branch && pull.base === base && pull.isFork === isFork;
    if ([...this.extras.values()].some(isTwin))
      return invalid({ message: `A pull request already exists for ${label}.` });
    const answer = await this.pass(call);
    if (answer.status !== 201) return answer;
    this.add(answer.body.number, { branch, base, head, isFork, isOpen: true });
    return { status: 201, body: this.asPull(answer.body) };
  }

  private async pull(call: Call, number: number) {
    const answer = await this.pass(call);
    const pull = this.extras.get(number)?.pull;
    if (answer.status !== 200 || !pull) return answer;
    pull.isOpen = answer.body.state === 'open';
    return ok(this.asPull(answer.body));
  }

  private async merge({ who, path, body }: Call, number: number) {
    const { sha, merge_method = 'merge' } = body ?? {};
    const pull = this.extras.get(number)?.pull;
    if (!pull) return refuse(404, 'Not Found');
    if (!pull.isOpen) return refuse(405, 'Pull Request is not mergeable');
    if (sha !== undefined && sha !== pull.head)
      return refuse(409, 'Head branch was modified. Review and try the merge again.');
    const isAllowed = (await this.itself())[
      merge_method === 'merge' ? 'allow_merge_commit' : `allow_${merge_method}_merge`
    ];
    if (!isAllowed || (merge_method === 'merge' && this.linear.has(pull.base)))
      return refuse(
        405,
        `${merge_method === 'merge' ? 'Merge commits' : `${merge_method} merges`} are not allowed on this repository.`,
      );
    const reviews = await this.all({ path: `/pulls/${number}/reviews` });
    const approvers = new Set(reviews.filter(({ state }) => state === 'APPROVED').map(({ user }) => user.login));
    approvers.delete(LOGINS.stranger);
    const needed = this.approvals.get(pull.base) ?? 0;
    if (approvers.size < needed)
      return refuse(405, `At least ${needed} approving review is required by reviewers with write access.`);
    const commit = this.bare.merge(pull.base, pull.head, `Merge pull request #${number}`, merge_method !== 'merge');
    if (!commit) return refuse(405, 'Pull Request is not mergeable');

    const answer = await this.up(who, 'PUT', path, { merge_method });
    pull.isOpen = false;
    const text: string = (await this.up(who, 'GET', `/pulls/${number}`)).body.body ?? '';
    const prose = pull.base === 'main' ? text.replace(/(`+).*?\1/gs, '') : '';
    for (const [, closed] of prose.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi)) {
      const extra = this.extras.get(Number(closed));
      if (extra) extra.updatedAt = now();
      await this.up(who, 'PATCH', `/issues/${closed}`, { state: 'closed' });
    }
    return { ...answer, body: { ...answer.body, sha: commit } };
  }

  /** The emulator takes only a position, so a line travels as one. */
  private async review({ who, path, body }: Call, number: number) {
    const comments = body.comments?.map((comment: Json) => ({ ...comment, position: comment.line }));
    const answer = await this.up(who, 'POST', path, {
      commit_id: this.extras.get(number)?.pull?.head,
      ...body,
      comments,
    });
    return answer.status === 201 ? ok(asReview(answer.body)) : answer;
  }

  private async reply(call: Call, number: string, id: string) {
    const { status, body: first } = await this.up(call.who, 'GET', `/pulls/comments/${id}`);
    if (status !== 200 || first.in_reply_to_id) return refuse(404, 'Parent comment not found');
    // GitHub wraps a reply in a review of its own.
    await this.review({ ...call, path: `/pulls/${number}/reviews`, body: { event: 'COMMENT' } }, Number(number));
    const { path, position, commit_id } = first;
    const answer = await this.up(call.who, 'POST', `/pulls/${number}/comments`, {
      ...call.body,
      path,
      position,
      commit_id,
      in_reply_to_id: first.id,
    });
    return answer.status === 201 ? { status: 201, body: asLineComment(answer.body) } : answer;
  }

  private postStatus({ body, url }: Call, sha: string) {
    const id = this.statuses.length + 1;
    const fixed = {
      id,
      node_id: `status-${id}`,
      url: url.href,
      avatar_url: null,
      creator: null,
      created_at: now(),
      updated_at: now(),
    };
    const status = { description: null, target_url: null, context: 'default', ...body, ...fixed };
    this.statuses.push({ sha, status });
    return { status: 201, body: status };
  }

  private async combinedStatus(call: Call, sha: string) {
    const posted = this.statuses.filter((each) => each.sha === sha).map(({ status }) => status);
    const latest = [...new Map(posted.map((status) => [status.context, status])).values()];
    const has = (...states: string[]) => latest.some(({ state }) => states.includes(state));
    const state = has('failure', 'error') ? 'failure' : has('pending') || latest.length === 0 ? 'pending' : 'success';
    const rest = { state, sha, repository: await this.itself(), url: call.url.href, commit_url: call.url.href };
    return paged(call, latest, (statuses) => ({ ...rest, statuses, total_count: latest.length }));
  }

  /** The emulator knows none of the real commits. */
  private checkRuns(call: Call, sha: string) {
    const runs = this.checks.filter(({ head_sha }) => head_sha === sha).reverse();
    return paged(call, runs, (check_runs) => ({ total_count: runs.length, check_runs }));
  }

  /** The emulator wraps the list in an object. */
  private async annotations(call: Call) {
    return paged(call, (await this.pass(call)).body.check_annotations);
  }

  private listWorkflowRuns(call: Call) {
    const runs = this.workflowRuns.filter(({ head_sha }) => head_sha === call.url.searchParams.get('head_sha'));
    return paged(call, runs, (workflow_runs) => ({ total_count: runs.length, workflow_runs }));
  }

  private jobLog(id: number) {
    if (!this.logs.has(id)) return refuse(404, 'Not Found');
    return { status: 302, headers: { location: `${this.logsUrl}/${this.name}/${id}?expires=12:ab&signature=a%2Bb` } };
  }
}

function paged({ url }: Call, all: Json[], wrap = (page: Json[]): unknown => page): Answer {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(`/api/v3${url.pathname}${url.search}`, url);
  next.searchParams.set('page', `${page + 1}`);
  const headers = page * size < all.length ? { link: `<${next}>; rel="next"` } : undefined;
  return { status: 200, headers, body: wrap(all.slice((page - 1) * size, page * size)) };
}

function asRepository(raw: Json) {
  return {
    subscribers_count: 0,
    network_count: 0,
    mirror_url: null,
    ...raw,
    pushed_at: raw.pushed_at ?? raw.created_at,
  };
}

function pullAsIssue(pull: Json) {
  const { url, html_url, diff_url, patch_url, merged_at, issue_url, base, head: _, ...rest } = pull;
  const urls = {
    url: issue_url,
    html_url,
    repository_url: base.repo.url,
    labels_url: `${issue_url}/labels{/name}`,
    events_url: `${issue_url}/events`,
  };
  return { ...rest, ...urls, pull_request: { url, html_url, diff_url, patch_url, merged_at } };
}

function asReview({ submitted_at, ...raw }: Json) {
  return { ...raw, submitted_at: submitted_at ?? undefined };
}

function asLineComment({ in_reply_to_id, ...raw }: Json) {
  const _links = {
    self: { href: raw.url },
    html: { href: raw.html_url },
    pull_request: { href: raw.pull_request_url },
  };
  return {
    ...raw,
    _links,
    in_reply_to_id: in_reply_to_id ?? undefined,
    line: raw.position,
    original_line: raw.position,
  };
}
