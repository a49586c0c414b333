import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { thinkers } from '../support/members.js';
import { callTool, run as runs, say } from '../support/model.js';
import { processesMarked } from '../support/processes.js';
import { git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { states, troupeScript, type World, world, writes } from '../support/world.js';

async function connect({ dir, env }: World) {
  const client = new Client({ name: 'test', version: '1' });
  const faults: Error[] = [];
  client.onerror = (error) => faults.push(error);
  const server = { command: process.execPath, args: [troupeScript, 'mcp'], cwd: dir, env, stderr: 'ignore' } as const;
  const transport = new StdioClientTransport(server);
  await client.connect(transport);
  const closed = new Promise((resolve) => {
    client.onclose = () => resolve(true);
  });
  onTestFinished(async () => {
    // The client's own `close` kills a server that takes four seconds, as it may on a loaded machine.
    if (transport.pid) process.kill(transport.pid, 'SIGTERM');
    await closed;
    expect(faults).toEqual([]);
  });
  async function call(name: string, input = {}, options = {}) {
    const { content, structuredContent, isError } = await client.callTool(
      { name, arguments: input },
      undefined,
      options,
    );
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return { ...structuredContent, isError };
  }
  async function rest() {
    for (;;) {
      const report = await call('wait_for_run');
      if (report.status !== 'running') return report;
    }
  }
  return { client, call, rest };
}

test('the official client checks a contract, starts it, steers it and reads its evidence', async () => {
  const [here, held] = [world(), await gate()];
  const { client, call, rest } = await connect(here);
  const agent = commandAgent(here, `return { status: 'DONE', summary: 'Answered.', reply: 'In cents.' };`);
  const verification = [{ test_passes: 'grep ok a.txt' }, { manual: 'It reads well.' }];
  const tasks = [writes('a', 'a.txt', { run: `${held.wait} && echo ok > a.txt`, verification }), writes('b')];
  writeFiles(here.dir, { 'troupe.yaml': JSON.stringify(agent.settings) });
  const file = here.contract({ tasks });

  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === 'answer')?.inputSchema.required).toEqual(['text']);
  const { contents } = await client.readResource({ uri: 'troupe://contract.schema.json' });
  expect(JSON.parse(contents[0].text).properties).toHaveProperty('tasks');
  expect(await call('check_contract', { file })).toMatchObject({ ok: true, batches: [['a', 'b']] });
  const faulty = { contract: { tasks: [writes('a', 'a.txt', { depends_on: ['bb'] }), writes('b')] } };
  expect(await call('check_contract', faulty)).toMatchObject({
    isError: true,
    errors: [{ message: expect.stringContaining('"bb"') }],
  });
  expect(processesMarked(here.marker)).toHaveLength(1);
  expect(await call('start_run', {})).toMatchObject({ isError: true, errors: [{ code: 'bad-argument' }] });
  expect(await call('run_status')).toMatchObject({ isError: true, errors: [{ code: 'no-run' }] });

  const { run, status } = await call('start_run', { file });
  expect(status).toBe('running');
  await held.reached();
  expect(await call('wait_for_run', { seconds: 0.1 })).toMatchObject({ run, status: 'running' });
  held.open();
  const waiting = await rest();
  expect(states(waiting)).toEqual({ a: 'waiting', b: 'accepted' });
  expect(waiting.tasks[0]).not.toHaveProperty('evidence');
  expect(await call('answer', { text: 'Yes.' })).toMatchObject({ isError: true, errors: [{ code: 'not-waiting' }] });

  await call('approve', { run });
  const { branch, counts } = await rest();
  expect(counts).toEqual({ accepted: 2 });
  expect(git(here.dir, 'show', `${branch}:a.txt`)).toBe('ok');
  expect((await call('read_evidence', { task: 'a' })).tasks[0].evidence).toContainEqual(
    expect.objectContaining({ kind: 'command', command: 'grep ok a.txt', exitCode: 0, passed: true }),
  );
  expect((await call('list_members')).members.map(({ name }) => name)).toEqual(['a', 'b']);
  expect(await call('ask_member', { name: 'a', text: 'In what unit?' })).toMatchObject({ text: 'In cents.' });
});

test('a run outlives its client as interrupted, and the next resumes and cancels it', async () => {
  const [here, held] = [world(), await gate()];
  const contract = { tasks: [writes('slow', 'slow.txt', { run: held.wait })] };
  const first = here.start('mcp');
  const params = { name: 'start_run', arguments: { contract, solo: true } };
  first.child.stdin.write(`not JSON\n${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
  await held.reached();
  first.child.stdin.end();
  expect((await first.ended).code).toBe(0);

  const { call, rest } = await connect(here);
  expect((await rest()).status).toBe('interrupted');
  await call('resume');
  await held.reached(2);
  await call('cancel');
  expect((await rest()).status).toBe('cancelled');
});

test("a client settles a member's question, a red project check and a side effect that was cut off", async () => {
  const { here } = await thinkers(
    ({ prompt }) =>
      prompt.includes('Answer: Euros')
        ? say({ reply: '12 euros.' })
        : callTool('ask_person', { question: 'Which currency?' }),
    { 'README.md': 'A project.\n' },
  );
  const held = await gate();
  const first = await here.team();
  const deploy = { id: 'deploy', description: '[side-effect] Deploy', run: held.wait };
  await first.run({ tasks: [{ ...deploy, verification: [{ test_passes: 'true' }] }] }, { solo: true, wait: false });
  await held.reached();
  await first.close();

  const { call, rest } = await connect(here);
  await call('resume');
  expect((await rest()).tasks[0].waitsFor).toBe('repeat');
  await call('approve', { done: true });
  expect([(await rest()).status, held.arrived]).toEqual(['accepted', 1]);

  await call('start_run', { contract: { verification: [{ test_passes: 'false' }], tasks: [writes('a')] }, solo: true });
  expect((await rest()).waitsFor).toBe('baseline');
  await call('approve', { narrow: 'true' });
  expect((await rest()).status).toBe('accepted');

  const { question } = await call('ask_member', { name: 'api', text: 'What does it cost?' });
  for (const name of ['list_members', 'run_status', 'wait_for_run'])
    expect((await call(name)).questions).toMatchObject([{ id: question, text: 'Which currency?' }]);
  expect(await call('settle_question', { question, text: 'Euros' })).toMatchObject({ reply: { text: '12 euros.' } });
});

test('a client steers a task, takes it over and hands it back', async () => {
  const [here, held] = [world(), await gate()];
  const { call, rest } = await connect(here);
  const agent = commandAgent(here, `sh(${JSON.stringify(held.wait)});`);
  const tasks = [{ id: 'a', description: 'Write a.txt', outputs: ['a.txt'] }];
  await call('start_run', { file: here.contract({ ...agent.settings, tasks }), solo: true });
  await held.reached();
  expect((await call('steer', { task: 'a', text: 'In blue.' })).steered.fate).toBe('restarted');
  const { folder, steers } = await call('takeover', { task: 'a' });
  expect(steers).toMatchObject([{ text: 'In blue.' }]);
  writeFiles(folder, { 'a.txt': 'blue' });
  await call('handback', { task: 'a', done: true });
  expect(git(here.dir, 'show', `${(await rest()).branch}:a.txt`)).toBe('blue');
});

test('a client attaches a file to a goal and sees what the planner does', async () => {
  const held = await gate();
  const { here } = await thinkers(
    ({ prompt }) => runs(`cp '${/`(.*\/attached\/.*)`/.exec(prompt)?.[1]}' "$OUTSIDE/read"; ${held.wait}`),
    { 'README.md': 'A project.\n' },
  );
  writeFiles(here.dir, { 'spec.md': 'In blue.' });
  const { call } = await connect(here);
  const { run } = await call('start_goal', { goal: 'Paint it.', attach: ['spec.md'] });
  await held.reached();
  expect(readFileSync(join(here.outside, 'read'), 'utf8')).toBe('In blue.');
  expect((await call('run_status')).activity).toMatchObject([{ run, role: 'planner', doing: { kind: 'runs' } }]);
});
