import { type Browser, chromium, firefox, type Page } from 'playwright-core';
import { expect, onTestFinished, type TestContext } from 'vitest';
import which from 'which';
import { serveDashboard } from '../../src/web/server.js';
import { needs } from '../support/needs.js';

const chosen = process.env.TROUPE_TEST_BROWSER;
const find = (...names: string[]) =>
  names.map((name) => which.sync(name, { nothrow: true })).find(Boolean) ?? undefined;
const usual = chosen?.includes('firefox') ? 'Firefox' : 'Chromium';
const BROWSERS = {
  Chromium: {
    names: ['chromium', 'chromium-browser', 'google-chrome'],
    launch: (options) => chromium.launch({ ...options, args: ['--disable-gpu', '--disable-quic'] }),
  },
  // A stock Firefox, over WebDriver BiDi. Playwright from 1.65 on sends a command that Debian's does not know.
  Firefox: {
    names: ['firefox-esr', 'firefox'],
    launch: (options) => firefox.launch({ ...options, channel: 'moz-firefox' }),
  },
};
const launched = new Map<string, Promise<Browser>>();

/** A page in a browser that a file's tests share. The test fails if the page throws or breaks its security policy. */
export async function newPage(context: TestContext, kind: keyof typeof BROWSERS = usual): Promise<Page> {
  const { names, launch } = BROWSERS[kind];
  const executablePath = chosen && kind === usual ? find(chosen) : find(...names);
  needs(`${kind} (on the PATH, or named by TROUPE_TEST_BROWSER)`, executablePath !== undefined, context);
  launched.set(kind, launched.get(kind) ?? launch({ executablePath, timeout: 100_000 }));
  const browser = await launched.get(kind);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(100_000);
  const faults: string[] = [];
  // Firefox reports a socket that a server has closed as an error of the page.
  page.on('pageerror', ({ message }) => /connection to (the server at )?ws:/.test(message) || faults.push(message));
  page.on(
    'console',
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export async function closeBrowser() {
  for (const browser of launched.values()) await (await browser).close();
}

export async function served(team) {
  const dashboard = await serveDashboard(team);
  onTestFinished(() => dashboard.close());
  return new URL(dashboard.url);
}

export const runIs = (page, status: string) => page.getByRole('status').getByText(status).waitFor();
export const press = (page, name: string) => page.getByRole('button', { name, exact: true }).last().click();
export const follow = (page, name: string) => page.getByRole('link', { name }).first().click();

// These two wrap the page's `fetch`, since Firefox's driver can neither read a request's body nor send it on.

/** The next act reaches the server, and its answer does not reach the page. */
export const loseNextAnswer = (page: Page) =>
  page.evaluate(() => {
    const real = window.fetch;
    window.fetch = async (url, init) => {
      if (init?.method !== 'POST') return real(url, init);
      window.fetch = real;
      await real(url, init);
      throw new TypeError('The answer was lost.');
    };
  });

/** Presses a button, and gives the act that the page sent for it. */
export async function sentBy(page: Page, name: string) {
  const sent = await page.evaluateHandle(() => {
    const real = window.fetch;
    const { promise: body, resolve } = Promise.withResolvers<string>();
    window.fetch = (url, init) => {
      if (init?.method === 'POST') resolve(String(init.body));
      return real(url, init);
    };
    return { body };
  });
  await press(page, name);
  return JSON.parse(await sent.evaluate(({ body }) => body));
}
