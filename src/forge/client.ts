// The one HTTP client of the adapters. It throws only ForgeErrors, and sends no request twice.
import { z } from 'zod';
import { clip } from '../common/caps.js';
import { faultsOf, messageOf } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { printableLine } from '../common/printable.js';
import { describeSpan } from '../common/span.js';
import { Allowance } from './allowance.js';
import type { Answer } from './exchange.js';
import { ForgeError, type ForgeFault } from './forge.js';

export interface ClientOptions {
  /** What paths are added to, such as `https://host/api/v1/repos/owner/name`. */
  api: string;
  token: string;
  /** For the proxy. */
  env: NodeJS.ProcessEnv;
  headers?: Record<string, string>;
  timeoutMs?: number;
}

export type Query = Record<string, string | number | boolean | undefined>;

/** The forge answered with a 4xx, which an adapter may know more about. */
export class Refusal extends ForgeError {
  constructor(
    code: ForgeFault,
    message: string,
    readonly status: number,
    /** In the forge's words. */
    readonly said: string,
  ) {
    super(code, message);
  }
}

const TIMEOUT_MS = 30_000;
const MOST_BYTES = 32 * 2 ** 20;
const MOST_LOG_BYTES = 2 ** 20;
const MOST_CACHED_CHARACTERS = 16 * 2 ** 20;
const MOST_PAGES = 500;
const MOST_REDIRECTS = 5;
const ABOUT_THE_TOKEN = /token|scope|not accessible|permission|must have|SAML|credentials|sign.?in/i;

const complaint = z.object({
  message: z.string().optional(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).nullish(),
});

/** A path starts with a slash, and its parts are encoded by the caller. */
export class Client {
  private readonly allowance = new Allowance();
  /** Answers with an ETag, the least lately used first. */
  private readonly cache = new Map<string, Answer>();
  private cached = 0;
  private aheadMs = 0;

  constructor(private readonly options: ClientOptions) {}

  async get<T>(path: string, schema: z.ZodType<T>, query?: Query): Promise<T> {
    const url = this.address(path, query);
    return this.parse(url, await this.read(url), schema);
  }

  /** Undefined if it does not exist. */
  find<T>(path: string, schema: z.ZodType<T>, query?: Query): Promise<T | undefined> {
    return unlessMissing(this.get(path, schema, query));
  }

  /** All pages. The query says how long a page is. */
  async list<T>(path: string, item: z.ZodType<T>, query?: Query): Promise<T[]> {
    const all: T[] = [];
    for await (const page of this.pages(path, z.array(item).nullable(), query)) all.push(...(page ?? []));
    return all;
  }

  /** A page is asked for only when the one before it has been taken. */
  async *pages<T>(path: string, page: z.ZodType<T>, query?: Query): AsyncGenerator<T> {
    const url = this.address(path, query);
    for (let count = 0; count < MOST_PAGES; count++) {
      const answer = await this.read(url);
      yield this.parse(url, answer, page);
      // Only the link's query is taken, so the token goes nowhere else, whatever the forge thinks its address is.
      const next = /<[^>?]*(\?[^>]*)>\s*;\s*rel="next"/.exec(answer.headers.link ?? '')?.[1];
      if (next === undefined) return;
      url.search = new URLSearchParams(next).toString();
    }
    throw this.fault(
      'forge-refused',
      `${where('GET', url)} has over ${MOST_PAGES} pages, which is more than Troupe reads.`,
    );
  }

  /** After `forge-down` the write may have been done, so look before sending it again. */
  async send(method: 'POST' | 'PUT' | 'PATCH' | 'DELETE', path: string, body: object): Promise<undefined>;
  async send<T>(method: 'POST' | 'PUT' | 'PATCH', path: string, body: object, schema: z.ZodType<T>): Promise<T>;
  async send<T>(method: string, path: string, body: object, schema?: z.ZodType<T>): Promise<T | undefined> {
    const url = this.address(path);
    const answer = await this.ask(method, url, { body });
    // A page from something in between, such as a login form, does not mean that the write was done.
    if (schema || answer.text.trim() !== '')
      return this.parse(url, answer, schema ?? z.unknown().transform(() => undefined), method);
    return undefined;
  }

  /** The end of a log. It may lie at a signed address elsewhere, which gets no token. */
  async text(path: string): Promise<string> {
    return (await this.ask('GET', this.address(path), { isLog: true })).text;
  }

  /** What the forge's clock showed, at the earliest, when this machine's showed `ms`. Known from its last answer. */
  timeThere(ms: number): number {
    return ms + this.aheadMs;
  }

  private address(path: string, query: Query = {}): URL {
    const url = new URL(this.options.api + path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return url;
  }

  private async read(url: URL): Promise<Answer> {
    const known = this.cache.get(url.href);
    const fresh = await this.ask('GET', url, { etag: known?.headers.etag });
    const answer = known && fresh.status === 304 ? known : fresh;
    this.keep(url.href, answer);
    return answer;
  }

  private keep(href: string, answer: Answer): void {
    const sizeOf = (kept: Answer | undefined): number => (kept ? kept.text.length + 4096 : 0);
    const drop = (key: string): void => {
      this.cached -= sizeOf(this.cache.get(key));
      this.cache.delete(key);
    };
    drop(href);
    if (answer.headers.etag === undefined || mayGrowUnseen(new URL(href), answer)) return;
    this.cache.set(href, answer);
    this.cached += sizeOf(answer);
    for (const key of this.cache.keys()) if (this.cached > MOST_CACHED_CHARACTERS) drop(key);
  }

  private async ask(
    method: string,
    first: URL,
    how: { body?: object; etag?: string; isLog?: boolean },
  ): Promise<Answer> {
    const { token, env, timeoutMs = TIMEOUT_MS } = this.options;
    const what = where(method, first);
    if (!/^[\x21-\x7e]+$/.test(token))
      throw new ForgeError(
        'forge-token',
        `The token for ${first.host} is empty, or has a space or a line break in it. Set it again.`,
      );
    const { exchange } = await import('./exchange.js');
    const headers = { ...this.options.headers, ...(how.etag && { 'if-none-match': how.etag }) };
    const mostBytes = how.isLog ? MOST_LOG_BYTES : MOST_BYTES;
    let url: URL = first;
    let isHome = true;
    for (let hops = 0; ; hops++) {
      if (this.allowance.waitMs > 0) throw this.limited(first);
      const request = {
        method,
        url,
        headers,
        body: how.body,
        token: isHome ? token : undefined,
        env,
        timeoutMs,
        mostBytes,
      };
      const answer: Answer = await exchange(request).catch((error: unknown) => {
        throw this.fault(
          'forge-down',
          `${what} failed: ${messageOf(error)}. Check the network, the proxy and forge.url.`,
        );
      });
      if (isHome) this.aheadMs = Date.parse(answer.headers.date ?? '') - Date.now() || 0;
      if (isHome && this.allowance.note(answer)) throw this.limited(first);
      const { status } = answer;
      if (status < 300 || (status === 304 && how.etag)) return answer;
      if (status >= 400) throw this.refusal(method, what, answer, isHome);

      const { location = '' } = answer.headers;
      const next: URL | undefined =
        location !== '' && URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      isHome &&= next?.origin === first.origin;
      const isSigned = how.isLog && (next?.protocol === 'https:' || next?.protocol === first.protocol);
      const keepsMethod = method === 'GET' || status === 307 || status === 308;
      if (!next || !(isHome || isSigned) || !keepsMethod || hops >= MOST_REDIRECTS)
        throw this.fault(
          'forge-down',
          `${what} was sent on to ${next ? next.origin + next.pathname : 'no address'}, where Troupe does not follow. If the repository has moved, set the remote or forge.url to its new address.`,
        );
      url = next;
    }
  }

  private parse<T>(url: URL, answer: Answer, schema: z.ZodType<T>, method = 'GET'): T {
    const json = answer.isCut ? undefined : jsonOf(answer.text);
    const result = json === undefined ? undefined : schema.safeParse(json);
    if (result?.success) return result.data;
    const wrong = answer.isCut ? `over ${MOST_BYTES / 2 ** 20} MB` : result ? faultsOf(result.error) : 'it is not JSON';
    throw this.fault(
      'forge-down',
      `${where(method, url)} got an answer that Troupe cannot read (${wrong}). Check forge.url and forge.use, and that no login page stands in between.`,
    );
  }

  private refusal(method: string, what: string, { status, headers, text }: Answer, isHome: boolean): ForgeError {
    const { data } = complaint.safeParse(jsonOf(text));
    const words = [
      data?.message,
      ...(data?.errors ?? []).map((each) => (typeof each === 'string' ? each : each.message)),
    ];
    const said = clip(this.clean(words.filter(Boolean).join(': ')));
    const answered = `${what} was answered ${status}${said && ` (${said})`}.`;
    const refusal = (code: ForgeFault, advice: string): Refusal =>
      new Refusal(code, this.clean(`${answered} ${advice}`), status, said);

    if (status >= 500 || status === 408)
      return this.fault('forge-down', `${answered} The forge is down or busy: try again later.`);
    if (!isHome) return refusal('forge-refused', 'Read the log on the forge.');
    if (status === 401) return refusal('forge-token', 'The token is wrong or has expired: give Troupe a new one.');
    if (status === 407 || /^\s*</.test(text))
      return this.fault(
        'forge-down',
        `${answered} That is not the forge's API speaking: check forge.url and the proxy.`,
      );
    if (status === 403 && ABOUT_THE_TOKEN.test(said)) {
      const needed = headers['x-accepted-github-permissions'] || 'write access to contents, issues and pull requests';
      return refusal('forge-token', `The token may not do that: give Troupe one with ${clip(needed)}.`);
    }
    // A forge hides a private repository from a token that may not see it.
    if (status === 404)
      return refusal(
        method === 'GET' ? 'forge-token' : 'forge-refused',
        'It does not exist, or the token has no access to it: check forge.repository and the token.',
      );
    return refusal('forge-refused', 'Mend that on the forge, or do it there by hand.');
  }

  private limited(url: URL): ForgeError {
    const waitMs = Math.max(this.allowance.waitMs, 1);
    const span = describeSpan(Math.ceil(waitMs / 1000) * 1000, new Date().toISOString());
    return new ForgeError(
      'forge-limit',
      `The token is at or near its rate limit on ${url.host}, so nothing is sent for ${span}. Wait, or give Troupe a token of its own.`,
      waitMs,
    );
  }

  private fault(code: ForgeFault, message: string): ForgeError {
    return new ForgeError(code, this.clean(message));
  }

  private clean(text: string): string {
    return printableLine(text).replaceAll(this.options.token, '[token]');
  }
}

/** Undefined in place of a 404 or a 410. */
export async function unlessMissing<T>(asked: Promise<T>): Promise<T | undefined> {
  try {
    return await asked;
  } catch (error) {
    if (error instanceof Refusal && (error.status === 404 || error.status === 410)) return undefined;
    throw error;
  }
}

function where(method: string, url: URL): string {
  return `${method} ${url.origin}${url.pathname}`;
}

/** An ETag may cover only the body, and a full last page stays the same when another comes after it. */
function mayGrowUnseen(url: URL, { headers, text }: Answer): boolean {
  const size = Number(url.searchParams.get('per_page'));
  if (!size || url.searchParams.get('direction') === 'desc' || /rel="next"/.test(headers.link ?? '')) return false;
  const page = jsonOf(text);
  return Array.isArray(page) && page.length >= size;
}
