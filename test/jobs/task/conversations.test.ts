// Repairs, steering and takeovers in whole runs, on the real agent programs against a scripted model.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import type { TeamStore, TeamView } from '../../../src/index.js';
import { madeUpKey, needsAgent, scriptedAgent } from '../../support/agents.js';
import { gate } from '../../support/gate.js';
import { run, type Script, type Step, say, scriptedModel } from '../../support/model.js';
import { git } from '../../support/repository.js';
import { world } from '../../support/world.js';

const TASK = { id: 'greet', description: 'Write the GREETING', outputs: [{ file: 'a.txt' }], standalone: true };

/** Runs, once, the command for the last of these words that it was sent. */
function onWords(commands: Record<string, string>): Script {
  const done = new Set<string>();
  return ({ prompt }): Step => {
    const word = Object.keys(commands).findLast((each) => prompt.includes(each));
    if (done.has(word)) return say('Done.');
    done.add(word);
    return run(commands[word]);
  };
}

function until(store: TeamStore, holds: (view: TeamView) => boolean): Promise<TeamView> {
  return new Promise((resolve) => {
    const look = ({ context }) => holds(context) && resolve(context);
    store.subscribe(look);
    look(store.getSnapshot());
  });
}

test("a repair goes on in the leaf's conversation, and the owner's attempt begins anew", async (context) => {
  needsAgent('claude', context);
  const model = await scriptedModel(({ prompt, results }) => {
    const attempts = prompt.match(/This is attempt \d/g);
    return results.length < attempts.length ? run(`echo ${attempts.at(-1).at(-1)} > a.txt`) : say('Done.');
  });
  const here = world();
  const team = await here.team();
  const report = await team.run(
    {
      review: false,
      default_agent: 'coder',
      members: [{ name: 'ann' }],
      agents: { coder: scriptedAgent('claude', model) },
      tasks: [
        {
          ...TASK,
          owner: 'ann',
          retries: 1,
          verification: [{ test_passes: 'echo "SAW $(cat a.txt)"; grep -q 3 a.txt' }],
        },
      ],
    },
    { solo: true },
  );

  expect(report.status).toBe('accepted');
  const [first, , repair, , owner] = model.turns;
  expect(repair.results).toHaveLength(1);
  expect(repair.prompt.startsWith(first.prompt)).toBe(true);
  const news = repair.prompt.slice(first.prompt.length);
  expect(news).toContain('SAW 1');
  expect(news).not.toContain('GREETING');
  expect(owner).toMatchObject({ results: [], prompt: expect.stringMatching(/GREETING.*SAW 2/s) });
});

test('an agent whose host was killed goes on in its conversation, and another process sees what it does', async () => {
  const held = await gate();
  const model = await scriptedModel(
    onWords({ GREETING: `: ${madeUpKey}; ${held.wait}`, 'Go on with your task': 'echo hello > a.txt' }),
  );
  const here = world();
  const agents = { coder: scriptedAgent('openai-compatible', model) };
  const host = here.start(
    'run',
    '--solo',
    here.contract({ review: false, default_agent: 'coder', agents, tasks: [TASK] }),
  );
  await held.reached();
  const team = await here.team();
  const store = await team.watch();
  const doing = { kind: 'runs', command: `: [hidden]; ${held.wait}` };
  expect(store.getSnapshot().context.activity).toMatchObject([{ task: 'greet', role: 'leaf', agent: 'coder', doing }]);

  host.child.kill('SIGKILL');
  await until(store, ({ activity }) => activity.length === 0);
  const report = await team.resume();
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(model.turns.at(-1).prompt).toContain('Go on with your task');

  const kept = join(here.dir, '.git/troupe/conversations', report.run);
  expect(existsSync(kept)).toBe(true);
  await team.clean();
  expect(existsSync(kept)).toBe(false);
});

test("`clean` frees a cancelled run's conversations unless a person holds a task, and `retry` does without", async () => {
  const held = await gate();
  const model = await scriptedModel(({ results }) =>
    results.length > 0
      ? say('Done.')
      : run(held.arrived > 0 ? 'echo hello >> a.txt' : `echo half > a.txt; ${held.wait}`),
  );
  const here = world();
  const team = await here.team();
  const agents = { coder: scriptedAgent('openai-compatible', model) };
  const tasks = [{ ...TASK, verification: [{ manual: 'It reads well.' }] }];
  const contract = { review: false, default_agent: 'coder', agents, tasks };
  const { run: id } = await team.run(contract, { solo: true, wait: false });
  await held.reached();
  const isKeptAfterCancel = async () => {
    await team.cancel();
    await team.clean();
    return existsSync(join(here.dir, '.git/troupe/conversations', id));
  };

  expect(await isKeptAfterCancel()).toBe(false);
  expect((await team.retry()).tasks).toMatchObject([{ waitsFor: 'approval', failures: [] }]);
  expect(await team.diff('greet')).toContain('+half\n+hello\n');
  await team.takeover('greet');
  expect(await isKeptAfterCancel()).toBe(true);
});

/** What makes each program's interactive command answer one question and leave. */
const ONE_QUESTION = {
  claude: (command: string) => `${command} --print ASIDE`,
  codex: (command: string) => command.replace(/ resume (.*) (\S+)$/, ' exec $1 resume $2 ASIDE'),
  gemini: (command: string) => `${command} --skip-trust --prompt ASIDE`,
  opencode: (command: string) => `${command.replace(' --model', ' run --model')} ASIDE`,
};

test.for([
  ['claude', 'live'],
  ['codex', 'restarted'],
  ['gemini', 'restarted'],
  ['opencode', 'restarted'],
] as const)(
  '%s is steered, taken over, handed back and sent to repair, all in one conversation',
  { timeout: 400_000 },
  async ([kind, fate], context) => {
    needsAgent(kind, context);
    const [working, steered] = [await gate(), await gate()];
    const script = onWords({
      GREETING: `echo begun > a.txt; ${working.wait}`,
      STEERED: `echo steered >> a.txt; ${steered.wait}`,
      RETURNED: 'echo returned >> a.txt',
      'LACKS mended': 'echo mended >> a.txt',
    });
    const model = await scriptedModel((turn) => (turn.prompt.endsWith('ASIDE') ? say('Hello.') : script(turn)));
    const here = world();
    const team = await here.team();
    const ended = team.run(
      {
        review: false,
        default_agent: 'coder',
        agents: { coder: scriptedAgent(kind, model) },
        tasks: [
          { ...TASK, verification: [{ test_passes: 'w=mended; grep -q $w a.txt || { echo LACKS $w; exit 1; }' }] },
        ],
      },
      { solo: true },
    );
    await working.reached();
    expect((await team.steer('greet', 'STEERED', { wait: false })).steered.fate).toBe(fate);
    working.open();
    await Promise.race([steered.reached(), ended]);

    const { folder, conversation } = await team.takeover('greet');
    await ended;
    expect(readFileSync(join(folder, 'a.txt'), 'utf8')).toBe('begun\nsteered\n');
    expect(conversation).not.toContain(madeUpKey);
    const keys = { ANTHROPIC_API_KEY: madeUpKey, GEMINI_API_KEY: madeUpKey, SCRIPTED_API_KEY: madeUpKey };
    const asking = promisify(execFile)('sh', ['-c', ONE_QUESTION[kind](conversation)], {
      env: { ...here.env, ...keys },
    });
    asking.child.stdin.end();
    await asking;
    expect(model.turns.at(-1).prompt).toMatch(/GREETING.*STEERED.*ASIDE/s);

    writeFileSync(join(folder, 'a.txt'), 'by hand\n', { flag: 'a' });
    const report = await team.handback('greet', { note: 'RETURNED', wait: true });
    expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }] });
    expect(git(here.dir, 'show', `${report.branch}:a.txt`)).toBe('begun\nsteered\nby hand\nreturned\nmended');
    expect(model.turns.at(-1).prompt).toMatch(/GREETING.*STEERED.*RETURNED.*LACKS mended/s);
    expect(model.turns.at(-1).prompt.match(/# Go on with your task/g)).toHaveLength(fate === 'live' ? 2 : 3);
  },
);
