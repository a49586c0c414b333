import { Client, type ClientOptions, unlessMissing } from '../client.js';
import { type RawRepository, repositorySchema } from './shapes.js';

export interface GithubOptions extends Pick<ClientOptions, 'token' | 'env' | 'timeoutMs'> {
  /** The web address, such as `https://github.com`. */
  url: string;
  /** As `owner/name`. */
  repository: string;
}

const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

/** GitHub's cloud has its APIs on a host of their own, and an Enterprise server has them under a path. */
export function addressesOf(url: string): { rest: string; graphql: string } {
  const { hostname, origin, pathname } = new URL(url);
  const host = hostname.replace(/^(www|api)\./, '');
  if (host === 'github.com' || host.endsWith('.ghe.com'))
    return { rest: `https://api.${host}`, graphql: `https://api.${host}/graphql` };
  const root = origin + pathname.replace(/(\/api\/v3)?\/*$/, '');
  return { rest: `${root}/api/v3`, graphql: `${root}/api/graphql` };
}

/** One repository's two APIs, each with a rate limit of its own. */
export class Api {
  readonly rest: Client;
  readonly graphql: Client;
  readonly name: string;

  constructor({ url, repository, ...options }: GithubOptions) {
    const { rest, graphql } = addressesOf(url);
    const path = repository.split('/').map(encodeURIComponent).join('/');
    this.name = repository;
    this.rest = new Client({ ...options, api: `${rest}/repos/${path}`, headers: HEADERS });
    this.graphql = new Client({ ...options, api: graphql });
  }

  repository(): Promise<RawRepository> {
    return this.rest.get('', repositorySchema);
  }

  /** Undefined if the thing is missing. A token that has lost the whole repository gets the same 404, and an error. */
  async ifThere<T>(asked: Promise<T>): Promise<T | undefined> {
    const found = await unlessMissing(asked);
    if (found === undefined) await this.repository();
    return found;
  }
}
