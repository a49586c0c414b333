// Gitea's API for one repository, and its lists that have no link to their next page.
import { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import type { Environment } from '../../system/process.js';
import { askAnonymously } from '../anonymous.js';
import { Client, type Query, Refusal } from '../client.js';
import { ForgeError } from '../forge.js';

export interface GiteaOptions {
  url: string;
  /** As `owner/name`. */
  repository: string;
  token: string;
  env: Environment;
}

/** What is asked for. A server may be set to give less. */
export const PAGE = 50;
const MOST_PAGES = 500;

export class Api {
  readonly client: Client;
  /** The repository's path in the API. */
  readonly repo: string;
  private knownVersion?: string;
  private knownPageSize?: number;

  constructor(readonly options: GiteaOptions) {
    const { url, repository, token, env } = options;
    this.client = new Client({ api: `${url}/api/v1`, token, env, headers: { accept: 'application/json' } });
    this.repo = `/repos/${repository}`;
  }

  async version(): Promise<string> {
    this.knownVersion ??= (await this.client.get('/version', z.object({ version: z.string() }))).version;
    return this.knownVersion;
  }

  /** One of the repository's web pages. They take no token, so this is undefined unless the repository is public. */
  async publicPage(path: string): Promise<string | undefined> {
    const { url, repository, env } = this.options;
    const address = `${url}/${repository}${path}`;
    const { status, text } = await askAnonymously(address, env).catch((error: unknown) => {
      throw new ForgeError(
        'forge-down',
        `GET ${address} failed: ${messageOf(error)}. Check the network and the proxy.`,
      );
    });
    if (status > 500) throw new ForgeError('forge-down', `GET ${address} was answered ${status}. Try again later.`);
    return status === 200 ? text : undefined;
  }

  /** For a list whose last page is the first that is not full. */
  async counted<T>(path: string, page: z.ZodType<T[]>, query?: Query): Promise<T[]> {
    const limits = z.object({ max_response_items: z.number() });
    this.knownPageSize ??= Math.min(PAGE, (await this.client.get('/settings/api', limits)).max_response_items);
    return this.numbered(path, page, this.knownPageSize, query);
  }

  /**
   * For a list whose pages are cut before what the token may not see is taken out, so that a short one is not the last.
   * Most versions give it whole when no page is named, which shows in their passing the limit.
   */
  async sifted<T>(path: string, item: z.ZodType<T>): Promise<T[]> {
    const page = z
      .array(item)
      .nullable()
      .transform((items) => items ?? []);
    const whole = await this.client.get(path, page, { limit: 1 });
    return whole.length > 1 ? whole : this.numbered(path, page, 1);
  }

  private async numbered<T>(path: string, schema: z.ZodType<T[]>, fewest: number, query?: Query): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const more = await this.client.get(path, schema, { ...query, limit: PAGE, page });
      all.push(...more);
      if (more.length < fewest) return all;
    }
    throw new ForgeError('forge-refused', `${path} has over ${MOST_PAGES} pages, which is more than Troupe reads.`);
  }
}

/** Undefined where the token may not know, or this version cannot say. */
export async function ifTold<T>(asked: Promise<T>, silences = [403, 404]): Promise<T | undefined> {
  try {
    return await asked;
  } catch (error) {
    if (error instanceof Refusal && silences.includes(error.status)) return undefined;
    throw error;
  }
}
