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
  /** Function tasks that note who else was at work while they were. */
  function company() {
    const atWork = new Set();
    const met = {};
    const task = (id, more = {}) => ({
      id,
      description: id,
      ...more,
      async run({ cwd }) {
        atWork.add(id);
        for (const each of atWork)
          met[each] = [...new Set([...(met[each] ?? []), ...atWork])].filter((other) => other !== each);
        await more['x-until']?.();
        atWork.delete(id);
        return cwd;
      },
    });
    return { met, task, atWork };
  }

  it('keeps to the slots, and runs a high-risk task alone without starving it', async () => {
    const { met, task, atWork } = company();
    const order = [];
    let most = 0;
    const team = await worldIn(scratch()).team();
    const until = (id) => async () => {
      order.push(id);
      most = Math.max(most, atWork.size);
      await team.idle();
    };
    const ids = ['a', 'b', 'c', 'risky', 'd', 'e', 'f', 'g', 'h', 'i'];
    const tasks = ids.map((id) => task(id, { 'x-until': until(id), risk_level: id === 'risky' ? 'high' : 'low' }));
    const report = await team.run({ concurrency: 2, tasks });
    expect(report).toMatchObject({ status: 'accepted', branch: null });
    expect(most).toBe(2);
    expect(met.risky).toEqual([]);
    expect(order.at(-1)).not.toBe('risky');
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
