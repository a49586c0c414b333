import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import which from 'which';
import { needs } from './needs.js';
import { troupeScript, type World } from './world.js';

/** Puts `nats`, from the PATH or `TROUPE_TEST_NATS_CLI`, and `troupe` on a world's PATH. */
export function installNatsCli({ outside }: World, context: TestContext) {
  const found = process.env.TROUPE_TEST_NATS_CLI ?? which.sync('nats', { nothrow: true });
  needs('the NATS CLI (go install github.com/nats-io/natscli/nats@v0.5.0)', Boolean(found), context);
  symlinkSync(found ?? '', join(outside, 'bin/nats'));
  symlinkSync(troupeScript, join(outside, 'bin/troupe'));
}
