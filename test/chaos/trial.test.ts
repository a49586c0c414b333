import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { check } from '../../chaos/checker.js';
import { eventually } from '../../chaos/eventually.js';
import { sabotagedBuild } from '../../chaos/sabotage.js';
import { trial } from '../../chaos/trial.js';
import { slowTest } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

const patient = { timeout: 900_000 };
const small = { servers: 1, hosts: 1, server: process.env.TROUPE_TEST_SERVER, keep: false };

slowTest('a short seed breaks no rule, and each rule can be broken', patient, async () => {
  const { broken, history } = await trial({ ...small, seed: 1, faults: 8 });
  expect(broken).toEqual([]);

  const [run] = Object.keys(history.branches);
  const without = (kind) => (forged) => (forged.trace = forged.trace.filter(([what]) => what !== kind));
  const forgeries = {
    'exactly once': ({ taken }) => taken.ledger.pop(),
    'in order': ({ taken }) => taken.ledger.push(taken.ledger[0]),
    'one writer': ({ journal }) => journal.push({ ...journal[0], body: {} }),
    'no stale attempt': ({ branches }) => Object.assign(branches[run].commits[0], { text: 'older' }),
    'lands once': ({ branches }) => branches[run].commits.push(branches[run].commits[0]),
    'moves on evidence': without('checked'),
    'no repeated side effect': ({ trace }) => trace.unshift(['effect', run, 'effect']),
    'within budget': without('budget'),
    'the run ends': (forged) => (forged.journal = forged.journal.filter(({ type }) => type !== 'run.accepted')),
  };
  for (const [rule, forge] of Object.entries(forgeries)) {
    const forged = structuredClone(history);
    forge(forged);
    expect(check(forged).join('\n')).toContain(`${rule}: `);
  }
  expect(check({ ...history, branches: {} }).join('\n')).toContain('was begun, and never landed');
  const posted = history.mail.map(({ copy, ...envelope }) => envelope);
  expect(check({ ...history, mail: [...history.mail, ...posted] })).toEqual([]);
});

slowTest('the checker fails a build with no deduplication', patient, async () => {
  const build = sabotagedBuild('deduplication', scratch());
  const { broken } = await trial({ ...small, build, disturb: () => ({}) });
  expect(broken.join('\n')).toMatch(/^exactly once: relay-a took \S+ more than once/m);
});

slowTest('the checker fails a build with no fencing', patient, async () => {
  const build = sabotagedBuild('fencing', scratch());
  const { broken } = await trial({ ...small, build, disturb: comeBackLate });
  expect(broken.join('\n')).toMatch(/^one writer: /m);
});

/** Cuts the router off with commits on their way, and lets them arrive once a run has been finished without it. */
async function comeBackLate({ trace, links, hosts: [router] }) {
  const { link } = links.find(({ ends }) => ends.includes(router.name));
  const traced = (pattern) => new Set(readFileSync(trace, 'utf8').match(pattern)).size;
  const untilMore = (pattern, more) => {
    const before = traced(pattern);
    return eventually(() => traced(pattern) >= before + more, 400_000);
  };
  // Notes come faster than this, so it always has one commit under way and the next gathered.
  link.delay(400);
  await untilMore(/^acknowledged \S+/gm, 15);
  link.silence();
  await untilMore(/^started \S+/gm, 2).finally(() => link.heal());
  await untilMore(/^acknowledged \S+/gm, 25);
  return {};
}
