import { EventEmitter, once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { gate } from '../../support/gate.js';
import { scratch } from '../../support/scratch.js';
import { subscriber } from '../../support/subscriber.js';
import { states, world, worldIn, writes } from '../../support/world.js';

const isAccepted = (task) => (event) => event.type === 'task.accepted' && event.body.task === task;

describe('a task starts on its receipts', () => {
  it('sends them from member to member while the leader is down, and waits for no slow task', async () => {
    const w = world();
    const team = await w.team();
    const { heard, hears, prefix } = await subscriber(w);
    const [fast, slow] = await Promise.all([gate(), gate()]);
    const running = team.run({
      tasks: [
        writes('fast', undefined, { owner: 'core', run: `${fast.wait}; echo > fast.txt` }),
        writes('slow', undefined, { owner: 'docs', run: `${slow.wait}; echo > slow.txt` }),
        writes('next', undefined, { owner: 'api', depends_on: ['fast'], run: 'cp fast.txt next.txt' }),
      ],
    });
    await Promise.all([fast.reached(), slow.reached()]);
    await team.pause('leader');
    const pausedAt = heard.length;
    fast.open();
    await hears(isAccepted('next'));
    expect(states(await team.status())).toEqual({ fast: 'accepted', slow: 'running', next: 'accepted' });
    expect(heard.filter(({ type }) => type === 'receipt')).toMatchObject([
      {
        subject: `${prefix}.member.api.inbox`,
        from: 'member.core',
        to: 'member.api',
        body: { task: 'fast', commit: expect.any(String) },
      },
    ]);

    slow.open();
    await hears(isAccepted('slow'));
    await team.idle();
    expect((await team.status()).status).toBe('running');
    expect(
      heard.slice(pausedAt).filter(({ from, subject }) => from === 'leader' && subject.endsWith('.inbox')),
    ).toEqual([]);
    await team.unpause('leader');
    expect((await running).status).toBe('accepted');

    const leaves = (type) =>
      heard
        .filter((message) => message.type === type)
        .map(({ from }) => from)
        .sort();
    await hears(() => leaves('leaf.terminated').length >= 3);
    expect(leaves('leaf.spawned')).toHaveLength(3);
    expect(leaves('leaf.terminated')).toEqual(leaves('leaf.spawned'));
    for (const { from, to } of heard)
      for (const address of [from, to]) expect(address).toMatch(/^(leader|user|(member|leaf)\..+)$/);
  });

  it('has the leader record what is overdue, and the waiting member ask once', async () => {
    const w = world();
    const team = await w.team();
    const { heard, hears } = await subscriber(w);
    const slow = await gate();
    const tasks = [
      writes('slow', undefined, { run: `${slow.wait}; echo > slow.txt` }),
      writes('next', undefined, { depends_on: ['slow'] }),
    ];
    const running = team.run({ mission_timeout: '1s', tasks });
    expect(await hears(({ type }) => type === 'inquiry.answer')).toMatchObject({
      from: 'member.slow',
      to: 'member.next',
    });
    slow.open();
    expect(await running).toMatchObject({ status: 'accepted', overdue: ['slow', 'next'] });
    expect(heard.filter(({ type }) => type === 'inquiry')).toHaveLength(1);
  });
});

describe('admission', () => {
  /** Function tasks that note who was at work as each began, and that stay until `mayEnd` holds. */
  async function company() {
    const team = await worldIn(scratch()).team();
    const changes = new EventEmitter();
    const atWork = new Set<string>();
    const accepted = new Set<string>();
    const met = new Map<string, string[]>();
    const task = (id: string, mayEnd = () => true, more = {}) => ({
      id,
      description: id,
      ...more,
      async run() {
        met.set(id, [...atWork]);
        atWork.add(id);
        changes.emit('change');
        while (!mayEnd()) await once(changes, 'change');
        // Whoever may ask for a slot has now asked.
        await team.idle();
        atWork.delete(id);
        return id;
      },
    });
    const onEvent = (event) => {
      if (event.type === 'task.accepted') accepted.add(event.task);
      changes.emit('change');
    };
    return { met, accepted, task, run: (contract: object) => team.run(contract, { onEvent }) };
  }

  it('fills the slots, and no more', async () => {
    const { met, task, run } = await company();
    const tasks = [...'abcdef'].map((id) => task(id, () => met.size >= 2));
    expect(await run({ concurrency: 2, tasks })).toMatchObject({ status: 'accepted', branch: null });
    expect(Math.max(...[...met.values()].map((others) => others.length))).toBe(1);
  });

  it('runs a high-risk task alone, and lets none that asks later overtake it', async () => {
    const { met, accepted, task, run } = await company();
    const tasks = [
      task('a', () => met.size >= 3),
      task('b', () => accepted.has('a')),
      task('c', () => accepted.has('b')),
      task('risky', undefined, { depends_on: ['a'], risk_level: 'high' }),
      task('later', undefined, { depends_on: ['b'] }),
    ];
    expect((await run({ concurrency: 3, tasks })).status).toBe('accepted');
    expect([...met].slice(3)).toEqual([
      ['risky', []],
      ['later', []],
    ]);
  });

  it('holds a path lock until its task is accepted, and says who holds it', async () => {
    const w = world();
    const team = await w.team();
    const appends = (id, more) => ({
      id,
      description: id,
      allowed_paths: ['log'],
      run: `echo ${id} >> log`,
      verification: [{ manual: 'Look.' }],
      ...more,
    });
    const report = await team.run({ tasks: [appends('a'), appends('b'), writes('free')] });
    const [holder, held] = report.tasks[0].state === 'waiting' ? report.tasks : [report.tasks[1], report.tasks[0]];
    expect(report.status).toBe('waiting');
    expect(held).toMatchObject({ state: 'pending', attempts: 0, reason: `Its paths overlap those of ${holder.id}.` });
    expect(states(report).free).toBe('accepted');

    await team.approve();
    const done = await team.approve(held.id);
    expect(done).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }, { attempts: 1 }, {}] });
    expect(done.tasks[0].evidence).toContainEqual(
      expect.objectContaining({ kind: 'manual', who: expect.any(String), passed: true }),
    );
  });
});
