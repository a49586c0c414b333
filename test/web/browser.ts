import { chromium, type Page } from 'playwright-core';
import { expect, onTestFinished, type TestContext } from 'vitest';
import which from 'which';
import { serveDashboard } from '../../src/web/server.js';
import { needs } from '../support/needs.js';

const names = process.env.TROUPE_TEST_BROWSER
  ? [process.env.TROUPE_TEST_BROWSER]
  : ['chromium', 'chromium-browser', 'google-chrome'];
const executablePath = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean) ?? undefined;
let browser;

/** A page in a browser that a file's tests share. The test fails if the page throws or breaks its security policy. */
export async function newPage(context: TestContext): Promise<Page> {
  needs('Chromium (on the PATH, or named by TROUPE_TEST_BROWSER)', executablePath !== undefined, context);
  browser ??= await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'], timeout: 100_000 });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(100_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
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
  await browser?.close();
}

export async function served(team) {
  const dashboard = await serveDashboard(team);
  onTestFinished(() => dashboard.close());
  return new URL(dashboard.url);
}
