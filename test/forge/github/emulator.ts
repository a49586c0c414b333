// The `emulate` package's GitHub, on loopback.
import { createEmulator } from 'emulate';
import type { Who } from '../support.js';

/** Loose, since every answer is held to the description on its way out. */
// biome-ignore lint/suspicious/noExplicitAny: GitHub's own description is the type
export type Json = any;

export interface Answer {
  status: number;
  body?: Json;
  headers?: Record<string, string>;
}

export const LOGINS: Record<Who, string> = {
  maintainer: 'maintainer',
  troupe: 'troupe',
  stranger: 'stranger',
  bot: 'helper[bot]',
};

/** The emulator allows a token 5000 requests, and the front makes several for one. It counts for itself. */
const TOKENS_EACH = 40;

export type Emulator = Awaited<ReturnType<typeof startEmulator>>;

export async function startEmulator(webUrl: () => string) {
  const logins = Object.values(LOGINS);
  const tokens = logins.flatMap((login) =>
    Array.from({ length: TOKENS_EACH }, (_, at) => [`${login}-${at}`, { login }]),
  );
  const seed = { tokens: Object.fromEntries(tokens), github: { users: logins.map((login) => ({ login })) } };
  const { url, close } = await createEmulator({ service: 'github', port: 0, hostname: '127.0.0.1', seed });
  let count = 0;

  /** GitHub's times are whole seconds, and the emulator seeds no bots. */
  function revive(this: Json, key: string, value: unknown) {
    if (typeof value !== 'string') return value;
    if (key.endsWith('_at')) return value.replace(/\.\d+Z$/, 'Z');
    if (key === 'type' && this.login === LOGINS.bot) return 'Bot';
    if (!value.startsWith(url)) return value;
    return value.replace(url, key === 'html_url' ? webUrl() : `${webUrl()}/api/v3`).replace('[bot]', '%5Bbot%5D');
  }

  async function ask(who: Who, method: string, path: string, body?: object): Promise<Answer> {
    const response = await fetch(`http://127.0.0.1:${new URL(url).port}${path}`, {
      method,
      headers: { authorization: `token ${LOGINS[who]}-${count++ % TOKENS_EACH}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, body: text === '' ? undefined : JSON.parse(text, revive) };
  }

  return {
    ask,
    close,
    /** Every page. */
    async all(path: string): Promise<Json[]> {
      const all = [];
      for (let page = 1; all.length === (page - 1) * 100; page++) {
        const { status, body } = await ask(
          'maintainer',
          'GET',
          `${path}${path.includes('?') ? '&' : '?'}per_page=100&page=${page}`,
        );
        if (status !== 200) throw new Error(`The emulator answered ${status} to ${path}`);
        all.push(...body);
      }
      return all;
    },
  };
}
