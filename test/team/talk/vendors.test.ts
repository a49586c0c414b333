import { expect, test } from 'vitest';
import { needsAgent, scriptedAgent } from '../../support/agents.js';
import { configure, mailIn, members, whose } from '../../support/members.js';
import { callTool, inOrder, say, scriptedModel, write } from '../../support/model.js';
import { git } from '../../support/repository.js';
import { subscriber } from '../../support/subscriber.js';
import { world } from '../../support/world.js';

test("a member on Claude Code asks a peer on Codex and uses the answer, and the leader's inbox sees nothing", async (context) => {
  for (const kind of ['claude', 'codex'] as const) needsAgent(kind, context);
  const claude = await scriptedModel(
    inOrder(callTool('ask', { to: 'db', text: 'Which table holds invoices?' }), ({ results }) =>
      say({ reply: `db says ${/tbl_\w+/.exec(results[0])}` }),
    ),
  );
  const codex = await scriptedModel(inOrder(callTool('report', { reply: 'tbl_bills' })));
  const here = world();
  configure(here, {
    members: [
      { ...members[0], agent: 'one' },
      { ...members[1], agent: 'other' },
    ],
    agents: { one: scriptedAgent('claude', claude), other: scriptedAgent('codex', codex) },
  });
  const team = await here.team();
  const { heard, hears, prefix } = await subscriber(here);

  expect(await team.ask('api', 'Where are invoices?')).toMatchObject({ status: 'answered', text: 'db says tbl_bills' });
  await hears(({ subject }) => subject === `${prefix}.event.reply`);
  expect(codex.prompts[0]).toContain('Which table holds invoices?');
  const between = heard.filter(({ from, to }) => from !== to && from.startsWith('member.') && to.startsWith('member.'));
  expect(between.map(({ subject, type }) => [subject, type])).toEqual([
    [`${prefix}.member.db.inbox`, 'question'],
    [`${prefix}.member.api.inbox`, 'reply'],
  ]);
  expect(heard.filter(({ subject }) => subject.includes('.leader.'))).toEqual([]);
  for (const { usage } of await team.members()) expect(usage).toMatchObject({ inputTokens: 200, outputTokens: 20 });
});

test("one run mixes three vendors' leaves, each of which asks its dispatcher and has its usage counted", async (context) => {
  const vendors = ['claude', 'codex', 'gemini'] as const;
  for (const kind of vendors) needsAgent(kind, context);
  const model = await scriptedModel((turn) => {
    const [vendor] = /(?<=word for )\w+/.exec(whose(turn.prompt) === 'api' ? mailIn(turn.prompt) : turn.prompt);
    if (whose(turn.prompt) === 'api') return say({ reply: `secret_${vendor}` });
    return inOrder(
      callTool('ask', { text: `What is the word for ${vendor}?` }),
      ({ results }) => write(`${vendor}.txt`, `${/secret_\w+/.exec(results[0])}\n`),
      callTool('report', { status: 'DONE', summary: 'Written.', learned: [`From ${vendor}.`] }),
    )(turn);
  });
  const here = world();
  const team = await here.team();
  const report = await team.run({
    review: false,
    members: [{ name: 'api', agent: 'thinker' }],
    agents: {
      thinker: scriptedAgent('openai-compatible', model),
      ...Object.fromEntries(vendors.map((kind) => [kind, scriptedAgent(kind, model)])),
    },
    tasks: vendors.map((kind) => ({
      id: kind,
      owner: 'api',
      agent: kind,
      standalone: true,
      description: `Write the word for ${kind}`,
      outputs: [{ file: `${kind}.txt` }],
    })),
  });

  expect(report.status).toBe('accepted');
  const [api] = await team.members('api');
  for (const kind of vendors) {
    expect(git(here.dir, 'show', `${report.branch}:${kind}.txt`)).toBe(`secret_${kind}`);
    const spent = report.spending
      .filter(({ task }) => task === kind)
      .map(({ agent, usage }) => [agent, usage.inputTokens]);
    expect(Object.fromEntries(spent)).toEqual({ [kind]: 400, thinker: 100 });
    expect(api.notes.map(({ text }) => text)).toContain(`From ${kind}.`);
  }
}, 300_000);
