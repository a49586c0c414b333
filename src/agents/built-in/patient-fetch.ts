// Node's own `fetch` gives up after five minutes of silence, and no option changes that. A local server is silent for
// longer while it loads a model, reads a prompt or holds back a tool call until it is whole.

import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import { Readable } from 'node:stream';
import prettyMs from 'pretty-ms';

export const LONGEST_SILENCE_MS = 20 * 60_000;
const MOST_REDIRECTS = 5;

export class Silence extends Error {}

/** As much of `fetch` as the SDK needs to post a text. It fails with `Silence`, before the headers or in the body. */
export function patientFetch(silenceMs = LONGEST_SILENCE_MS): typeof fetch {
  return async (input, init = {}) => {
    const headers = new Headers(init.headers);
    let url = new URL(String(input));
    for (let redirects = 0; ; redirects++) {
      const answer = await send(url, { ...init, headers }, silenceMs);
      const { statusCode: status = 0, headers: given } = answer;
      if ((status !== 307 && status !== 308) || !given.location || redirects === MOST_REDIRECTS) {
        const fields = Object.entries(given).map(([name, value]): [string, string] => [name, String(value)]);
        return new Response(Readable.toWeb(answer) as ReadableStream<Uint8Array>, { status, headers: fields });
      }
      answer.destroy();
      const next = new URL(given.location, url);
      if (next.origin !== url.origin) headers.delete('authorization');
      url = next;
    }
  };
}

function send(url: URL, init: RequestInit & { headers: Headers }, silenceMs: number): Promise<IncomingMessage> {
  const { method, body, signal, headers } = init;
  return new Promise((resolve, reject) => {
    const options = { method, headers: Object.fromEntries(headers), signal: signal ?? undefined, timeout: silenceMs };
    const request = (url.protocol === 'https:' ? https : http)(url, options);
    let answer: IncomingMessage | undefined;
    request
      .on('response', (response) => {
        answer = response;
        resolve(response);
      })
      .on('timeout', () => (answer ?? request).destroy(new Silence(`It was silent for ${prettyMs(silenceMs)}.`)))
      .on('error', reject)
      .end(body);
  });
}
