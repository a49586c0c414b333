import { setTimeout as sleep } from 'node:timers/promises';
import { fetch } from 'undici';
import { messageOf, rootCause } from '../../common/errors.js';
import { BadProxy, proxyAgent } from '../../system/proxy-agent.js';

export interface Patience {
  tries: number;
  /** For an answer, and then for each further piece of it. */
  silenceMs: number;
  /** For all tries together. */
  wholeMs: number;
}

const PAUSE_MS = 500;
const MOST_MB = 100;

/** An answer that another try would not change. */
class Refused extends Error {}

/** Goes through the proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY choose. Its error can end a sentence. */
export async function download(url: string, patience: Patience, notify: (text: string) => void): Promise<Buffer> {
  const whole = AbortSignal.timeout(patience.wholeMs);
  for (let tried = 1; ; tried++) {
    try {
      return await downloadOnce(url, patience.silenceMs, whole);
    } catch (error) {
      if (whole.aborted) throw new Error(`the download took more than ${patience.wholeMs / 1000} seconds`);
      if (error instanceof Refused || error instanceof BadProxy || tried >= patience.tries) throw error;
      notify(`The download failed (${messageOf(error)}). Try ${tried + 1} of ${patience.tries} follows.`);
      await sleep(PAUSE_MS * tried);
    }
  }
}

async function downloadOnce(url: string, silenceMs: number, whole: AbortSignal): Promise<Buffer> {
  const { host } = new URL(url);
  const stop = new AbortController();
  const dispatcher = proxyAgent(process.env, silenceMs, stop);
  const silence = setTimeout(
    () => stop.abort(new Error(`${host} was silent for ${silenceMs / 1000} seconds`)),
    silenceMs,
  );
  try {
    const { ok, status, body } = await fetch(url, { dispatcher, signal: AbortSignal.any([stop.signal, whole]) });
    const mayPass = status >= 500 || status === 408 || status === 429;
    if (!ok) throw new (mayPass ? Error : Refused)(`${host} answered ${status}`);
    const pieces: Uint8Array[] = [];
    let size = 0;
    silence.refresh();
    for await (const piece of body ?? []) {
      silence.refresh();
      pieces.push(piece);
      size += piece.length;
      if (size > MOST_MB * 2 ** 20) throw new Refused(`${host} sent more than ${MOST_MB} MB`);
    }
    return Buffer.concat(pieces);
  } catch (error) {
    throw rootCause(error);
  } finally {
    clearTimeout(silence);
    stop.abort();
    await dispatcher.destroy();
  }
}
