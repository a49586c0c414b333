import { readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { plan, planned, task } from '../../jobs/planning/planner.js';
import { commandAgent } from '../../support/command-agent.js';
import { gate } from '../../support/gate.js';
import { configure } from '../../support/modes.js';
import { slowTest } from '../../support/needs.js';
import { cloneOf, managerOf, sharedServer } from '../../support/shared-server.js';
import { troupeScript, type World, world, writes } from '../../support/world.js';
import { listener, outline, valuesOf } from './listener.js';

const one = { tasks: [writes('a')] };
const ONE = ['run', '  task a', '    attempt 1'];
const warnings = (text: string) => text.split('\n').filter((line) => /traces|OTEL/i.test(line));
const openedWith = (here: World, env: object) => here.team({ env: { ...here.env, ...env } });

slowTest(
  'a goal over several commands is one trace, with true times and tokens, and none of its words or keys',
  async () => {
    const collector = await listener();
    const tasks = [
      task('a', {
        description: 'PLANTED description',
        verification: [
          { test_passes: 'echo PLANTED output; test -z "$OTEL_EXPORTER_OTLP_HEADERS" && grep -q good a.txt' },
        ],
      }),
      task('b', { depends_on: ['a'], acceptance_criteria: ['PLANTED criterion'] }),
    ];
    const here = planned([{ question: 'PLANTED question?' }, plan(tasks, { reason: 'PLANTED reason' })], {
      settings: { verification: [{ test_passes: 'true PLANTED command' }] },
      otherwise: `fs.writeFileSync(process.env.OUTSIDE + '/at', String(Date.now()));
      console.log('PLANTED log', 'header-key-0123456789');
      write(pack.outputs[0].file, attempt > 1 ? 'good PLANTED code' : 'PLANTED code');
      return { status: 'DONE', summary: 'PLANTED summary', usage: { inputTokens: 30, outputTokens: 4, usd: 0.5 } };`,
    });
    Object.assign(here.env, collector.env, {
      OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Bearer%20header-key-0123456789',
      OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
      OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=a%20test',
    });
    const run = async (act: (team: Awaited<ReturnType<World['team']>>) => Promise<{ run: string }>) => {
      const team = await here.team();
      return act(team).finally(() => team.close());
    };
    await run((team) => team.goal('PLANTED goal'));
    // It waits with no process, and what has ended is there.
    expect(collector.spans.map(({ name }) => name)).toEqual(expect.arrayContaining(['plan', 'invoke_agent scripted']));
    await run((team) => team.answer('PLANTED answer'));
    const { run: id } = await run((team) => team.approve());

    const called = '      invoke_agent scripted';
    expect(outline(collector.spans, /^(prepare|wait [^a]|check [^t])/)).toEqual([
      'run',
      ...['  plan', '    invoke_agent scripted', '  plan', '    invoke_agent scripted'],
      ...['  task a', '    attempt 1 !', '      check task !', called, '    attempt 2', '      check task', called],
      ...['  task b', '    attempt 1', called],
      '  wait answer',
      '  wait approval',
    ]);
    for (const name of ['check base', 'check merge']) expect(collector.named(name)).not.toEqual([]);
    const [root] = collector.named('run');
    expect(root.attributes).toMatchObject({ 'troupe.run.id': id, 'troupe.usage.input_tokens': 90 });
    expect(collector.spans.filter(({ from, to }) => from < root.from || to > root.to)).toEqual([]);
    const call = collector.named('invoke_agent scripted').at(-1);
    expect(call.attributes).toMatchObject({
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.usage.input_tokens': 30,
      'gen_ai.usage.output_tokens': 4,
      'troupe.usage.usd': 0.5,
      'troupe.task.id': 'b',
      'host.name': hostname(),
    });
    const workedAt = Number(readFileSync(join(here.outside, 'at'), 'utf8'));
    expect([call.from < workedAt, workedAt <= call.to]).toEqual([true, true]);

    const [{ path, headers, body }] = collector.requests;
    expect([path, headers.authorization]).toEqual(['/v1/traces', 'Bearer header-key-0123456789']);
    expect(valuesOf(JSON.parse(body).resourceSpans[0].resource.attributes)).toEqual({
      'service.name': 'troupe',
      'deployment.environment.name': 'a test',
    });
    expect(collector.requests.map(({ body }) => body).join()).not.toMatch(/PLANTED|header-key|\.txt/i);
    const holding = async (text: string) =>
      (await execa('grep', ['-rlF', text, '.', here.env.TROUPE_CACHE_DIR], { cwd: here.dir, reject: false })).stdout;
    expect(await holding('PLANTED log')).not.toBe('');
    expect(await holding('header-key-0123456789')).toBe('');
  },
);

slowTest('a retry and an amendment go on in the same trace, and a run that does not move is left alone', async () => {
  const collector = await listener();
  const here = world();
  const before = await here.team();
  await before.run(one, { solo: true });
  await before.close();

  const key = 'a-key-used-as-a-name';
  const team = await openedWith(here, { ...collector.env, SOME_TOKEN: key });
  const flaky = writes('a', 'a.txt', { run: 'test -e "$OUTSIDE/mended" && touch a.txt', retries: 0 });
  const tasks = [flaky, writes(key, 'b.txt')];
  expect(await team.run({ tasks })).toMatchObject({ status: 'failed' });
  writeFileSync(join(here.outside, 'mended'), '');
  await team.retry();
  await team.amend({ tasks: [...tasks, writes('c')] }, { yes: true });
  await team.close();
  expect(outline(collector.spans)).toEqual([
    'run !',
    ...['  run again', '    task a', '      attempt 2'],
    ...['  run again', '    task c', '      attempt 1'],
    ...['  task [hidden]', '    attempt 1'],
    ...['  task a !', '    attempt 1 !'],
  ]);
});

test('a reproduction that fails on the base, as it must, is no error', async () => {
  const collector = await listener();
  const team = await openedWith(world(), collector.env);
  await team.run(
    { tasks: [writes('a', 'a.txt', { verification: [{ reproduces: 'ls | grep -q ^a' }] })] },
    { solo: true },
  );
  await team.close();
  expect(collector.named('check task').length).toBeGreaterThan(1);
  expect(collector.spans.filter(({ attributes }) => attributes['error.type'])).toEqual([]);
});

test("a map's items stay the person's own, and wait for their slots", async () => {
  const collector = await listener();
  const here = world({ 'PLANTED-1.txt': 'a', 'PLANTED-2.txt': 'b', 'PLANTED-3.txt': 'c' });
  const slow = `await new Promise((done) => setTimeout(done, 100)); return { status: 'DONE', result: 'PLANTED result' };`;
  configure(here, commandAgent(here, slow).settings);
  const team = await openedWith(here, collector.env);
  const items = [1, 2, 3].map((n) => `PLANTED-${n}.txt`);
  await team.map('PLANTED {}', items, { yes: true, concurrency: 2 });
  await team.close();
  const item = (n: number) => [`  task item-${n}`, '    attempt 1', '      invoke_agent scripted'];
  expect(outline(collector.spans)).toEqual(['run', ...[1, 2, 3].flatMap(item)]);
  const [last] = collector.named('task item-3');
  expect(collector.named('wait slot').map(({ parent }) => parent)).toContain(last.id);
  expect(collector.requests.map(({ body }) => body).join()).not.toMatch(/PLANTED/i);
});

slowTest('two hosts that share no disk send each span once, and say which of them did the work', async () => {
  const collector = await listener();
  const { url } = await sharedServer();
  const [here, held] = [world(), await gate()];
  const there = cloneOf(here.dir);
  for (const { env } of [here, there]) Object.assign(env, collector.env, { TROUPE_NATS_URL: url });
  const hosts = [here, there].map((each) => each.start('--team', 'shop', 'host', '--slots', '1'));
  for (const host of hosts) await host.printed('shop');
  const agent = commandAgent(here, `sh(${JSON.stringify(held.wait)}); write(pack.outputs[0].file, 'x');`);
  const file = here.contract({ ...agent.settings, tasks: [task('a'), task('b')] });
  expect(await here.troupe('--team', 'shop', 'run', file, '--detach')).toMatchObject({ code: 0 });
  await held.reached(2);
  held.open();
  await collector.until(() => collector.named('run').length > 0);
  for (const { child } of hosts) child.kill('SIGTERM');
  await Promise.all(hosts.map(({ ended }) => ended));

  const each = (id: string) => [`  task ${id}`, '    attempt 1', '      invoke_agent scripted'];
  expect(outline(collector.spans)).toEqual(['run', ...each('a'), ...each('b')]);
  const pids = collector.named('invoke_agent scripted').map(({ attributes }) => attributes['process.pid']);
  expect(pids.sort()).toEqual(hosts.map(({ child }) => child.pid).sort());
});

slowTest('after kill -9 in the middle of a request, resume sends what is missing and ends the same trace', async () => {
  const collector = await listener();
  const [here, held] = [world(), await gate()];
  const tasks = [writes('a'), writes('b', 'b.txt', { run: `${held.wait}; touch b.txt`, depends_on: ['a'] })];
  collector.trouble = () => {};
  const { child, ended } = here.startNode([troupeScript, 'run', here.contract({ tasks })], { env: collector.env });
  await Promise.all([held.reached(), collector.until(() => collector.requests.length > 0)]);
  child.kill('SIGKILL');
  await ended;
  collector.trouble = undefined;
  held.open();

  const team = await openedWith(here, collector.env);
  expect(await team.resume()).toMatchObject({ status: 'accepted' });
  await team.close();
  expect(outline(collector.spans)).toEqual([...ONE, '  task b', '    attempt 1']);
  expect(collector.requests[0].body).toContain(collector.spans[0].id);
});

test('a collector that is down, hangs or refuses gives one notice, and gets the trace later', async () => {
  const [collector, gone] = [await listener(), await listener()];
  gone.stop();
  const here = world();
  const noticesWith = async (env: object, act?: (team: Awaited<ReturnType<World['team']>>) => Promise<void>) => {
    const team = await openedWith(here, { ...collector.env, ...env });
    await act?.(team);
    await team.close();
    return warnings(here.notices.splice(0).join('\n'));
  };
  const said = (text: string) => [expect.stringContaining(text)];
  const run = async (team) => expect(await team.run(one, { solo: true })).toMatchObject({ status: 'accepted' });
  expect(await noticesWith(gone.env, run)).toEqual(said('ECONNREFUSED'));
  collector.trouble = () => {};
  expect(await noticesWith({ OTEL_EXPORTER_OTLP_TIMEOUT: '50' })).toEqual(said('did not answer in 50ms'));
  // With no timeout, only the wait at exit ends it.
  expect(await noticesWith({ OTEL_EXPORTER_OTLP_TIMEOUT: '0' })).toEqual(said('when Troupe ended'));
  for (const status of [307, 400, 401]) {
    collector.trouble = (response) => response.writeHead(status, { location: '/elsewhere' }).end();
    expect(await noticesWith({})).toEqual(said(`answered ${status}`));
  }
  expect(await noticesWith({ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })).toEqual(said('no gRPC'));

  // A host that lives tries again.
  collector.trouble = (response) => {
    collector.trouble = undefined;
    response.writeHead(503).end();
  };
  expect(await noticesWith({}, () => collector.until(() => collector.spans.length > 0))).toEqual(said('503'));
  const { length } = collector.requests;
  expect(await noticesWith({})).toEqual([]);
  expect(collector.requests).toHaveLength(length);
  expect(outline(collector.spans)).toEqual(ONE);
});

slowTest('unless traces are on, nothing is loaded, followed or stored for them', async () => {
  const collector = await listener();
  const costOf = async (env: Record<string, string>) => {
    const { url } = await sharedServer();
    const [here, held] = [world(), await gate()];
    const loaded = join(here.outside, 'loaded');
    const hooks = `import { appendFileSync } from 'node:fs';
      export async function load(url, context, next) {
        const module = await next(url, context);
        const files = String(module.source).match(/^\\/\\/ src\\/\\S+/gm) ?? [];
        appendFileSync(${JSON.stringify(loaded)}, [url.replace(/.*node_modules/, ''), ...files, ''].join('\\n'));
        return module;
      }`;
    const asUrl = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
    const register = `import { register } from 'node:module'; register(${JSON.stringify(asUrl(hooks))});`;
    const agent = commandAgent(here, `sh(${JSON.stringify(held.wait)}); write('a.txt', 'x');`);
    const file = here.contract({ ...agent.settings, tasks: [task('a', { verification: [{ test_passes: 'true' }] })] });
    const words = ['--team', 'shop', '--nats', url, 'run', '--solo', file];
    const { ended } = here.startNode(['--import', asUrl(register), troupeScript, ...words], { env });
    await held.reached();
    const manager = await managerOf(url);
    const streams = await manager.streams.names().next();
    const journal = streams.find((name) => /journal/i.test(name));
    const readers = await manager.consumers.list(journal).next();
    held.open();
    expect(await ended).toMatchObject({ code: 0 });
    const infos = await Promise.all(streams.map((name) => manager.streams.info(name, { subjects_filter: '>' })));
    const { last_seq: last } = infos[streams.indexOf(journal)].state;
    const entries = await Promise.all(
      Array.from({ length: last }, (_, index) => manager.streams.getMessage(journal, { seq: index + 1 })),
    );
    return {
      isLoaded: /@bufbuild|src\/(team\/traces|views\/trace)\//.test(readFileSync(loaded, 'utf8')),
      followers: readers.filter(({ config }) => /[*>]$/.test(config.filter_subject)).length,
      hasRecords: infos.some(({ state }) => Object.keys(state.subjects ?? {}).some((key) => /\.trace/.test(key))),
      hasEvents: entries.some((entry) => /agent\.called|"timed"/.test(entry.string())),
    };
  };
  const on = await costOf(collector.env);
  expect(on).toMatchObject({ isLoaded: true, hasRecords: true, hasEvents: true });
  const nothing = { isLoaded: false, followers: on.followers - 1, hasRecords: false, hasEvents: false };
  expect(await costOf({})).toEqual(nothing);
  expect(await costOf({ ...collector.env, OTEL_SDK_DISABLED: 'TRUE' })).toEqual(nothing);
});

slowTest('doctor says whether traces are on, and the collector answers', async () => {
  const collector = await listener();
  const here = world();
  const findings = async (env: object) => {
    const { json } = await here.startNode([troupeScript, 'doctor', '--json'], { env: { ...env } }).ended;
    return json.checks.filter(({ name }) => name === 'traces').map(({ status, message }) => `${status} ${message}`);
  };
  const at = `They are on. The collector at ${collector.url}/v1/traces`;
  expect(await findings({})).toEqual([]);
  expect(await findings(collector.env)).toEqual([`ok ${at} answers.`]);
  collector.trouble = (response) => response.writeHead(401).end();
  expect(await findings(collector.env)).toEqual([`note ${at} answered 401. Check OTEL_EXPORTER_OTLP_HEADERS.`]);
  expect(await findings({ ...collector.env, OTEL_TRACES_EXPORTER: 'none' })).toEqual([
    'note They are off, because of OTEL_TRACES_EXPORTER.',
  ]);
  expect(collector.spans).toEqual([]);
});

slowTest("a delegation's rounds have their leaves", async () => {
  const collector = await listener();
  const here = world();
  const moves = [
    { kind: 'question', phase: 'read', dispatches: [{ name: 'look', goal: 'PLANTED goal' }] },
    { done: 'PLANTED answer' },
  ];
  const agent = commandAgent(
    here,
    `if (role === 'leaf') return { status: 'DONE', result: 'PLANTED finding' };
    fs.appendFileSync(process.env.OUTSIDE + '/moves', 'x');
    return ${JSON.stringify(moves)}[fs.statSync(process.env.OUTSIDE + '/moves').size - 1];`,
  );
  configure(here, agent.settings);
  const team = await openedWith(here, collector.env);
  expect(await team.delegate('PLANTED request')).toMatchObject({ status: 'accepted' });
  await team.close();
  expect(outline(collector.spans)).toEqual([
    'run',
    '  task request',
    '    attempt 1',
    '      invoke_agent scripted',
    '      task 1-read-look',
    '        attempt 1',
    '          invoke_agent scripted',
    '    invoke_agent scripted',
  ]);
  expect(collector.requests.map(({ body }) => body).join()).not.toMatch(/PLANTED/i);
});

slowTest('a large backlog goes in batches, and one that fails repeats none before it', async () => {
  const collector = await listener();
  const here = world();
  const team = await openedWith(here, collector.env);
  collector.trouble = (response) => response.writeHead(400).end();
  const tasks = Array.from({ length: 600 }, (_, n) => ({ id: `t${n}`, description: 'Nothing', run: () => ({ n }) }));
  expect(await team.run({ tasks, max_tasks: 600 })).toMatchObject({ status: 'accepted' });
  await team.close();

  collector.trouble = undefined;
  const next = await openedWith(here, collector.env);
  await collector.until(() => collector.spans.length > 0);
  expect(collector.spans.length).toBeLessThan(600);
  collector.trouble = (response) => {
    collector.trouble = undefined;
    response.writeHead(503).end();
  };
  await collector.until(() => collector.named('run').length > 0);
  await next.close();
  expect(outline(collector.spans)).toHaveLength(1 + 2 * 600);
});
